// Soft-argmin: the expected disparity or depth under the softmax of a cost volume.
//
// operands.h has the rules that all operators share.
#pragma once

#include <array>
#include <optional>

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For a `cost` of shape (N, D, H, W):
///
///   out[n, 0, y, x] = sum_d values[d] softmax_d(-cost[n, d, y, x])
struct SoftArgminOptions {
  /// (D2, H2, W2). The costs are first resized to it, as by PyTorch's trilinear `interpolate`. That
  /// volume is never stored.
  std::optional<std::array<int, 3>> size = std::nullopt;
  bool align_corners = false;
  bool similarity = false;  ///< Higher values are better.

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, 1, H2, W2).
Dims soft_argmin_shape(const Dims& cost_shape, const SoftArgminOptions& options = {});

/// `values` is `{}` for 0, 1, 2 and so on, or (D2), (N, D2) or (N, D2, H2, W2). It is float32, or
/// float64 for float64 data, and gets no gradient.
void soft_argmin(const Context& context, const ConstView& cost, const ConstView& values,
                 const View& out, const SoftArgminOptions& options = {});

void soft_argmin_backward(const Context& context, const ConstView& cost, const ConstView& values,
                          const ConstView& grad_out, const View& grad_cost,
                          const SoftArgminOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
