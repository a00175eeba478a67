#include "costvol/convex_upsample.h"

#include "kernels/ops/convex_upsample/convex_upsample.h"
#include "ops/call.h"

namespace costvol {
namespace {

// With the axes (n, channel, i, j, y, x), from a fine map or from RAFT's mask.
ops::DataRows by_cells(const ConstView& view, const Dims& coarse, int factor) {
  if (!view) return {};
  const Dims& from = view.strides();
  const bool is_fine = view.shape()[2] != coarse[2];
  const Dims strides =
      is_fine
          ? Dims{from[0], from[1], from[2], from[3], factor * from[2], factor * from[3]}
          : Dims{from[0], from[1] * factor * factor, from[1] * factor, from[1], from[2], from[3]};
  return ops::DataRows(ConstView(view.data(), view.dtype(),
                                 {coarse[0], 1, factor, factor, coarse[2], coarse[3]}, strides,
                                 view.device()));
}

ops::Convex checked_convex(const ops::Call& call, const ConstView& values, const ConstView& mask,
                           const ConvexUpsampleOptions& options) {
  const Dims& coarse = values.shape();
  const Dims fine = convex_upsample_shape(coarse, options);
  const int factor = options.factor;
  const bool is_fine = mask.rank() == 4 && mask.shape()[1] == ops::kNeighbours;
  call.require_input({"mask", mask},
                     is_fine ? Dims{coarse[0], ops::kNeighbours, fine[2], fine[3]}
                             : Dims{coarse[0], std::int64_t{ops::kNeighbours} * factor * factor,
                                    coarse[2], coarse[3]});
  return {ops::DataRows(values),       by_cells(mask, coarse, factor), {},
          static_cast<int>(coarse[0]), static_cast<int>(coarse[1]),    factor,
          ops::size_of_maps(values),   options.scale.value_or(factor)};
}

struct ConvexMemory {
  ConvexMemory(Arena& arena, const ops::Convex& convex, const View& grad_values) {
    if (!grad_values) return;
    shares = ops::take_rows(
        arena, grad_values.dtype(),
        {convex.items, convex.channels, ops::kNeighbours, convex.size.height, convex.size.width});
  }
  ops::RealRows shares;
};

}  // namespace

void ConvexUpsampleOptions::validate() const {
  require_between("convex_upsample: factor", factor, 1, 256);
  ops::require_finite_scale("convex_upsample", scale.value_or(1));
}

Dims convex_upsample_shape(const Dims& values_shape, const ConvexUpsampleOptions& options) {
  options.validate();
  ops::require_features("convex_upsample", "values", values_shape, "(N, C, H, W)");
  return {values_shape[0], values_shape[1], options.factor * values_shape[2],
          options.factor * values_shape[3]};
}

void convex_upsample(const Context& context, const ConstView& values, const ConstView& mask,
                     const View& out, const ConvexUpsampleOptions& options) {
  const ops::Call call("convex_upsample", context, {"values", values});
  ops::Convex convex = checked_convex(call, values, mask, options);
  call.require_output({"out", out}, convex_upsample_shape(values.shape(), options),
                      {{"values", values}, {"mask", mask}});
  convex.out = by_cells(out, values.shape(), options.factor);
  call.run_steps(ops::ConvexUpsample{convex});
}

void convex_upsample_backward(const Context& context, const ConstView& values,
                              const ConstView& mask, const ConstView& grad_out,
                              const View& grad_values, const View& grad_mask,
                              const ConvexUpsampleOptions& options) {
  const ops::Call call("convex_upsample", context, {"values", values});
  ops::Convex convex = checked_convex(call, values, mask, options);
  call.require_input({"grad_out", grad_out}, convex_upsample_shape(values.shape(), options));
  call.require_gradients({"grad_values", grad_values}, {"grad_mask", grad_mask},
                         {{"values", values}, {"mask", mask}, {"grad_out", grad_out}});
  convex.out = by_cells(grad_out, values.shape(), options.factor);
  const auto differentiate = [&](const ConvexMemory& memory) {
    call.run_steps(ops::ConvexShares{convex, by_cells(grad_mask, values.shape(), options.factor),
                                     memory.shares});
    if (grad_values)
      call.run_steps(ops::ConvexGradient{convex, memory.shares, ops::DataRows(grad_values)});
  };
  if (grad_values || grad_mask) call.with_memory<ConvexMemory>(differentiate, convex, grad_values);
}

}  // namespace costvol
