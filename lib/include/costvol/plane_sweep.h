// The plane sweep of MVSNet and ManyDepth: a cost volume from any number of views.
//
// operands.h has the rules that all operators share.
#pragma once

#include <array>

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

enum class SweepReduction {
  variance,  ///< Of each channel, over the reference and the V views. It divides by V + 1.
  multiply,  ///< The mean of reference times view, over a group's channels and the views.
  subtract,  ///< The same of their absolute difference.
};
constexpr auto names_of(SweepReduction /*any*/) {
  return std::array{"variance", "multiply", "subtract"};
}

/// `reference` is (N, C, H, W), `sources` (N, V, C, H, W), `projections` (N, V, 3, 4), and `depths`
/// (N, D) or (N, D, H, W). A projection [M | t] takes pixel (x, y) at depth z to
///
///   (X, Y, Z) = z M (x, y, 1) + t
///
/// Its source is sampled bilinearly at (X / Z, Y / Z), and is zero outside or unless Z is above 0.
/// `projections` and `depths` are float32, or float64 for float64 data, and get no gradient.
struct PlaneSweepOptions {
  SweepReduction reduce = SweepReduction::variance;
  int groups = 1;  ///< Equal runs of channels. The variance takes none.
  /// On a GPU, the sources' gradient is summed in an order that changes between runs, and so do its
  /// last bits. This makes it repeat them, by a second pass.
  bool deterministic = false;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, C, D, H, W) for the variance, and else (N, groups, D, H, W).
Dims plane_sweep_shape(const Dims& reference_shape, const Dims& depths_shape,
                       const PlaneSweepOptions& options = {});

void plane_sweep(const Context& context, const ConstView& reference, const ConstView& sources,
                 const ConstView& projections, const ConstView& depths, const View& out,
                 const PlaneSweepOptions& options = {});

void plane_sweep_backward(const Context& context, const ConstView& reference,
                          const ConstView& sources, const ConstView& projections,
                          const ConstView& depths, const ConstView& grad_out,
                          const View& grad_reference, const View& grad_sources,
                          const PlaneSweepOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
