// RAFT's convex upsampling: each fine pixel is a learned mix of nine coarse ones.
//
// operands.h has the rules that all operators share.
#pragma once

#include <optional>

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For `values` of shape (N, C, H, W), which are zero outside, and a factor f:
///
///   out[n, c, f y + i, f x + j] =
///       scale sum_k softmax_k(mask[n, (k f + i) f + j, y, x])
///                   values[n, c, y + k / 3 - 1, x + k % 3 - 1]
///
/// `mask` is (N, 9 f f, H, W) as in RAFT, or (N, 9, f H, f W) as in IGEV.
struct ConvexUpsampleOptions {
  int factor = 8;
  std::optional<double> scale = std::nullopt;  ///< By default the factor, as a flow needs.

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, C, f H, f W).
Dims convex_upsample_shape(const Dims& values_shape, const ConvexUpsampleOptions& options = {});

void convex_upsample(const Context& context, const ConstView& values, const ConstView& mask,
                     const View& out, const ConvexUpsampleOptions& options = {});

void convex_upsample_backward(const Context& context, const ConstView& values,
                              const ConstView& mask, const ConstView& grad_out,
                              const View& grad_values, const View& grad_mask,
                              const ConvexUpsampleOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
