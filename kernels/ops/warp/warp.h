// Warp. A pixel's number and its shift are never added as floats, as that would lose the fraction's
// last bits in a wide image: the shift is split into whole pixels and a fraction first.
#pragma once

#include <cmath>

#include "core/backend.h"
#include "kernels/common/slice.h"

namespace costvol::ops {

/// Shifts are cut to this, which is outside every image. NaN becomes its negative.
inline constexpr int kFarShift = 1 << 29;

/// The two pixels that a sample lies between, along one axis.
template <class Real>
struct Taps {
  int first;  ///< The other is the next.
  Real fraction;
  bool has_first;  ///< One that is missing is zero.
  bool has_second;
  bool has_slope;  ///< False where the border holds the sample on its edge.
  bool is_inside;

  COSTVOL_HOST_DEVICE Taps(int pixel, Real shift, int size, bool repeats_edge) {
    const Real limited = shift > -kFarShift ? smaller<Real>(shift, kFarShift) : -kFarShift;
    const Real whole = std::floor(limited);
    first = pixel + static_cast<int>(whole);
    fraction = limited - whole;
    const int last = first + (fraction > 0 ? 1 : 0);
    is_inside = first >= 0 && last < size;
    has_slope = !repeats_edge || (last > 0 && first < size - 1);
    if (!has_slope) {
      first = clamped(first, 0, size - 1);
      fraction = 0;
    }
    has_first = first >= 0 && first < size;
    has_second = first >= -1 && first < size - 1;
  }
};

/// The layers of each slice are the batch. One with null data is absent.
struct WarpArgs {
  Slice image;
  Slice field;
  Slice out;  ///< Forward it is written. Backward it holds its gradient.
  Slice inside;
  bool repeats_edge;

  COSTVOL_HOST_DEVICE int batches() const { return image.layers; }
  COSTVOL_HOST_DEVICE int channels() const { return image.sheets; }
  COSTVOL_HOST_DEVICE Size image_size() const { return {image.columns.end, image.rows.end}; }
  COSTVOL_HOST_DEVICE Size size() const { return {field.columns.end, field.rows.end}; }
  COSTVOL_HOST_DEVICE bool is_flow() const { return field.sheets == 2; }
};

struct WarpBackwardArgs {
  WarpArgs forward;
  Slice grad_image;
  Slice grad_field;
  bool deterministic;
};

void warp(const Cpu& cpu, const WarpArgs& args);
void warp(const Cuda& cuda, const WarpArgs& args);

std::int64_t warp_backward_scratch_bytes(const Cpu& cpu, const WarpBackwardArgs& args);
std::int64_t warp_backward_scratch_bytes(const Cuda& cuda, const WarpBackwardArgs& args);

void warp_backward(const Cpu& cpu, const WarpBackwardArgs& args, Scratch scratch);
void warp_backward(const Cuda& cuda, const WarpBackwardArgs& backward, Scratch scratch);

}  // namespace costvol::ops
