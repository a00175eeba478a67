// A raster whose rows hold their even columns first, and then their odd ones.
//
// The flow stages all work on every other column: a descriptor's taps, a halving, and each colour
// of a red-black sweep. In this layout those lie side by side, so no stage has to shuffle.
#pragma once

#include "kernels/common/raster.h"

namespace costvol {

template <class T>
struct SplitRaster {
  T* data = nullptr;
  Size size;
  int half = 0;  ///< From a row's even columns to its odd ones, and from those to the next row.

  COSTVOL_HOST_DEVICE int stride() const { return 2 * half; }
  COSTVOL_HOST_DEVICE T* row(int y) const { return data + std::int64_t{y} * stride(); }
  /// Where column `x` is in a row.
  COSTVOL_HOST_DEVICE int place(int x) const { return (x & 1) * half + (x >> 1); }
  COSTVOL_HOST_DEVICE T& operator()(int x, int y) const { return row(y)[place(x)]; }
};

/// Each half row ends in a gap that is never written, so a vector may be read across either end.
template <class T>
SplitRaster<T> take_split_raster(Arena& arena, Size size) {
  constexpr int kVector = kMaxLanes / static_cast<int>(sizeof(float));
  const int half = round_up(divide_up(size.width, 2), kVector) + kVector;
  return {arena.take<T>(std::int64_t{2} * half * size.height, kMaxLanes), size, half};
}

}  // namespace costvol
