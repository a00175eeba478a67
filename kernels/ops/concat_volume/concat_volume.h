// The concatenation volume, a half at a time. A pixel of a channel walks through its disparities.
#pragma once

#include <variant>

#include "kernels/common/lanewise.h"

namespace costvol::ops {

struct ConcatHalf {
  DataRows features;  ///< Or their gradient.
  DataRows volume;    ///< This half of it, or of its gradient.
  Extent pixels;
  int min_disparity;
  int disparities;
  bool is_right;
  bool masks;

  Extent extent() const { return pixels; }

  /// How far left of the volume's pixel its feature lies.
  COSTVOL_HOST_DEVICE int shift_at(int d) const { return is_right ? min_disparity + d : 0; }
  /// The columns of the features that appear at a disparity.
  COSTVOL_HOST_DEVICE Span columns_at(int d) const {
    const int first = masks && !is_right ? min_disparity + d : 0;
    return {first, first + pixels.size.width};
  }
};

struct ConcatVolume : ConcatHalf {};
struct ConcatGradient : ConcatHalf {};

using ConcatStep = std::variant<ConcatVolume, ConcatGradient>;

void run(const Cpu& cpu, DType dtype, const ConcatStep& step);
void run(const Cuda& cuda, DType dtype, const ConcatStep& step);

}  // namespace costvol::ops
