// The concatenation volume of GC-Net and PSMNet.
//
// operands.h has the rules that all operators share.
#pragma once

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For `left` and `right` of shape (N, C, H, W), and each disparity d of the range:
///
///   out[n, c, d, y, x] = left[n, c, y, x]
///   out[n, C + c, d, y, x] = right[n, c, y, x - d], or 0 if that lies outside
struct ConcatVolumeOptions {
  int min_disparity = 0;
  int max_disparity = 47;  ///< It is included.
  bool mask_left = true;   ///< Where x - d lies outside, the left half is 0 too.

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, 2 C, D, H, W).
Dims concat_volume_shape(const Dims& left_shape, const ConcatVolumeOptions& options = {});

void concat_volume(const Context& context, const ConstView& left, const ConstView& right,
                   const View& out, const ConcatVolumeOptions& options = {});

void concat_volume_backward(const Context& context, const ConstView& left, const ConstView& right,
                            const ConstView& grad_out, const View& grad_left,
                            const View& grad_right, const ConcatVolumeOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
