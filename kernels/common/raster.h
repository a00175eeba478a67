// The two-dimensional working arrays that kernels hand to each other.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/memory.h"
#include "costvol/host_device.h"

namespace costvol {

struct Size {
  int width = 0;
  int height = 0;

  COSTVOL_HOST_DEVICE bool contains(int x, int y) const {
    return x >= 0 && x < width && y >= 0 && y < height;
  }
  COSTVOL_HOST_DEVICE std::int64_t area() const { return std::int64_t{width} * height; }
};

/// How many tiles cover `whole`, across and down.
COSTVOL_HOST_DEVICE inline Size tiles_for(Size whole, Size tile) {
  return {divide_up(whole.width, tile.width), divide_up(whole.height, tile.height)};
}

struct Offset {
  int x;
  int y;
};

/// Of a view whose first axes are height and width, once those are known to fit.
inline Size size_of_image(const ConstView& view) {
  return {static_cast<int>(view.shape()[1]), static_cast<int>(view.shape()[0])};
}

/// Lanes in the widest CPU vector.
inline constexpr int kMaxLanes = 64;

/// One value per pixel. Vector code needs no tail loops: each row may be written up to its stride,
/// and read two vectors beyond either end. What lies outside the width means nothing.
template <class T>
struct Raster {
  T* data = nullptr;
  std::int64_t stride = 0;

  COSTVOL_HOST_DEVICE T* row(int y) const { return data + y * stride; }
  COSTVOL_HOST_DEVICE T& operator()(int x, int y) const { return row(y)[x]; }
  /// Rows 0, `step`, 2 `step` and so on.
  Raster every(int step) const { return {data, stride * step}; }

  template <class Const, class = std::enable_if_t<std::is_same_v<Const, const T>>>
  COSTVOL_HOST_DEVICE operator Raster<Const>() const {
    return {data, stride};
  }
};

template <class T>
Raster<T> take_raster(Arena& arena, Size size) {
  const std::int64_t stride = round_up(size.width, kMaxLanes);
  return {arena.take<T>(stride * size.height, std::int64_t{2} * kMaxLanes), stride};
}

/// A caller's float map, with any strides. Null data means that it is not wanted.
struct FloatMap {
  float* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  COSTVOL_HOST_DEVICE float& operator()(int x, int y) const {
    return data[y * row_stride + x * column_stride];
  }
};

inline FloatMap as_float_map(const View& view) {
  return {static_cast<float*>(view.data()), view.strides()[0], view.strides()[1]};
}

// std::min and its relatives are not available in device code.
template <class T>
COSTVOL_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
COSTVOL_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}
template <class T>
COSTVOL_HOST_DEVICE constexpr T clamped(T value, T low, T high) {
  return smaller(larger(value, low), high);
}
COSTVOL_HOST_DEVICE constexpr int magnitude(int value) { return value < 0 ? -value : value; }

}  // namespace costvol
