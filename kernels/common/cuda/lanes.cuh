// Lanes on the GPU: each thread is one. kernels/common/cpu/lanes-inl.h explains these names.
#pragma once

#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/image.h"
#include "kernels/common/split_raster.h"

#define COSTVOL_TARGET on_gpu
#define COSTVOL_LANES __device__ __forceinline__
#define COSTVOL_UNROLL _Pragma("unroll")
#define COSTVOL_UNROLL_ON_GPU COSTVOL_UNROLL

namespace costvol::on_gpu {

using Ints = int;
using Floats = float;
using IntMask = bool;

COSTVOL_LANES int ints(int value) { return value; }
COSTVOL_LANES float floats(float value) { return value; }
COSTVOL_LANES float to_floats(int value) { return static_cast<float>(value); }
COSTVOL_LANES int rounded(float value) { return __float2int_rn(value); }
COSTVOL_LANES int truncated(float value) { return __float2int_rz(value); }
COSTVOL_LANES float square_root(float value) { return __fsqrt_rn(value); }
COSTVOL_LANES int bits_of(float value) { return __float_as_int(value); }
COSTVOL_LANES float from_bits(int value) { return __int_as_float(value); }
COSTVOL_LANES int bits_set_in_halves(int value) {
  return __popc(value & 0xFFFF) | __popc(static_cast<unsigned>(value) >> 16) << 16;
}
COSTVOL_LANES int colour_distances(int a, int b) { return colour_distance(a, b); }

COSTVOL_LANES bool both(bool a, bool b) { return a && b; }
COSTVOL_LANES bool either(bool a, bool b) { return a || b; }
COSTVOL_LANES bool any(bool mask) { return mask; }
COSTVOL_LANES int where(bool mask, int a, int b) { return mask ? a : b; }
COSTVOL_LANES float where(bool mask, float a, float b) { return mask ? a : b; }
COSTVOL_LANES float added_where(bool mask, float sum, float term) {
  return mask ? sum + term : sum;
}

COSTVOL_LANES float load_lanes(const float* from) { return *from; }
template <class Integer>
COSTVOL_LANES int load_lanes(const Integer* from) {
  return static_cast<int>(*from);
}
COSTVOL_LANES void store_lanes(int value, std::int32_t* to) { *to = value; }
template <class T>
COSTVOL_LANES int load_every_other(const T* from) {
  return load_lanes(from);
}

COSTVOL_LANES float gather(const float* from, int index) { return from[index]; }
COSTVOL_LANES int gather(const std::int32_t* from, int index) { return from[index]; }
template <int kStep>
COSTVOL_LANES int gather_in_row(const std::int32_t* from, int index) {
  return from[index];
}
COSTVOL_LANES int gather_pairs(const std::uint16_t* from, int index) {
  return static_cast<int>(from[index] | static_cast<unsigned>(from[index + 1]) << 16);
}
template <class T>
COSTVOL_LANES auto gather_from(const T* from, int /*first*/, int index) {
  return load_lanes(from + index);
}
template <class T>
COSTVOL_LANES auto gather_near(const T* from, int index, int /*lowest*/) {
  return load_lanes(from + index);
}

class Spilled {
 public:
  Spilled() = default;
  COSTVOL_LANES explicit Spilled(int value) : value_(value) {}

  COSTVOL_LANES int& operator[](int /*lane*/) { return value_; }
  COSTVOL_LANES int operator[](int /*lane*/) const { return value_; }
  COSTVOL_LANES int lanes() const { return value_; }

 private:
  int value_;
};

template <class Work>
COSTVOL_LANES void for_lanes(bool active, const Work& work) {
  if (active) work(0);
}

struct Cells {
  Size size;
  int first_x;
  int y;

  COSTVOL_LANES int x() const { return first_x; }

  template <class T>
  COSTVOL_LANES auto read(const Raster<T>& raster, int dx = 0, int dy = 0) const {
    return load_lanes(
        &raster(clamped(first_x + dx, 0, size.width - 1), clamped(y + dy, 0, size.height - 1)));
  }
  template <class T>
  COSTVOL_LANES void write(const Raster<T>& raster, T value) const {
    raster(first_x, y) = value;
  }
};

struct Pixels {
  int column;
  int y;

  COSTVOL_LANES int first_x() const { return column; }
  COSTVOL_LANES int x() const { return column; }

  template <class T>
  COSTVOL_LANES auto read(const SplitRaster<T>& raster, int dx = 0, int dy = 0) const {
    return load_lanes(&raster(dx == 0 ? column : clamped(column + dx, 0, raster.size.width - 1),
                              dy == 0 ? y : clamped(y + dy, 0, raster.size.height - 1)));
  }
  template <class T, class Value>
  COSTVOL_LANES void write(const SplitRaster<T>& raster, Value value) const {
    raster(column, y) = static_cast<T>(value);
  }
};

}  // namespace costvol::on_gpu
