#include "costvol/soft_argmin.h"

#include "kernels/ops/soft_argmin/soft_argmin.h"
#include "ops/call.h"

namespace costvol {
namespace {

std::array<int, 3> size_after(const Dims& cost, const SoftArgminOptions& options) {
  return options.size.value_or(
      std::array{static_cast<int>(cost[1]), static_cast<int>(cost[2]), static_cast<int>(cost[3])});
}

ops::Argmin checked_argmin(const ops::Call& call, const ConstView& cost, const ConstView& values,
                           const SoftArgminOptions& options) {
  const Dims& from = cost.shape();
  soft_argmin_shape(from, options);
  const auto [depth, height, width] = size_after(from, options);
  const Dims whole{from[0], depth, height, width};
  ConstView spread;
  if (values) {
    const Dims shape = values.rank() == 1   ? Dims{depth}
                       : values.rank() == 2 ? Dims{from[0], depth}
                                            : whole;
    call.require_input({"values", values}, shape, real_dtype_for(cost.dtype()));
    const Dims& given = values.strides();
    spread = {values.data(), values.dtype(), whole,
              values.rank() == 1   ? Dims{0, given[0], 0, 0}
              : values.rank() == 2 ? Dims{given[0], given[1], 0, 0}
                                   : given,
              values.device()};
  }
  const auto axis = [&](int which) {
    return ops::Resizing(static_cast<int>(from[which]), static_cast<int>(whole[which]),
                         options.align_corners);
  };
  return {ops::DataRows(cost),
          ops::RealRows(spread),
          {},
          {},
          static_cast<int>(from[0]),
          axis(1),
          axis(2),
          axis(3),
          options.similarity ? 1.0 : -1.0};
}

bool resizes(const Dims& cost, const SoftArgminOptions& options) {
  return size_after(cost, options) != size_after(cost, {});
}

struct ArgminMemory {
  ArgminMemory(Arena& arena, const View& gradient)
      : is_wider(size_of(gradient.dtype()) == 2),
        sums(is_wider ? ops::take_rows(arena, gradient.dtype(), gradient.shape())
                      : ops::RealRows(gradient)) {}
  bool is_wider;
  ops::RealRows sums;
};

}  // namespace

void SoftArgminOptions::validate() const {
  for (const int side : size.value_or(std::array{1, 1, 1}))
    require_between("soft_argmin: a side of size", side, 1, ops::kMaxAxisSize);
}

Dims soft_argmin_shape(const Dims& cost_shape, const SoftArgminOptions& options) {
  options.validate();
  ops::require_features("soft_argmin", "cost", cost_shape, "(N, D, H, W)");
  const auto [depth, height, width] = size_after(cost_shape, options);
  return {cost_shape[0], 1, height, width};
}

void soft_argmin(const Context& context, const ConstView& cost, const ConstView& values,
                 const View& out, const SoftArgminOptions& options) {
  const ops::Call call("soft_argmin", context, {"cost", cost});
  ops::Argmin argmin = checked_argmin(call, cost, values, options);
  call.require_output({"out", out}, soft_argmin_shape(cost.shape(), options),
                      {{"cost", cost}, {"values", values}});
  argmin.out = ops::DataRows(out);
  resizes(cost.shape(), options) ? call.run_steps(ops::ResizedArgmin{argmin})
                                 : call.run_steps(ops::PlainArgmin{argmin});
}

void soft_argmin_backward(const Context& context, const ConstView& cost, const ConstView& values,
                          const ConstView& grad_out, const View& grad_cost,
                          const SoftArgminOptions& options) {
  const ops::Call call("soft_argmin", context, {"cost", cost});
  ops::Argmin argmin = checked_argmin(call, cost, values, options);
  call.require_input({"grad_out", grad_out}, soft_argmin_shape(cost.shape(), options));
  if (!grad_cost) return;
  call.require_output({"grad_cost", grad_cost}, cost.shape(),
                      {{"cost", cost}, {"values", values}, {"grad_out", grad_out}});
  argmin.out = ops::DataRows(grad_out);
  argmin.grad_cost = ops::DataRows(grad_cost);
  if (!resizes(cost.shape(), options)) return call.run_steps(ops::PlainArgmin{argmin});
  const auto differentiate = [&](const ArgminMemory& memory) {
    const ops::ArgminSums sums{argmin, memory.sums};
    call.run_steps(ops::ClearArgminSums{sums}, ops::ResizedArgminShares{sums, 0},
                   ops::ResizedArgminShares{sums, 1});
    if (memory.is_wider) call.run_steps(ops::NarrowArgminSums{sums});
  };
  call.with_memory<ArgminMemory>(differentiate, grad_cost);
}

}  // namespace costvol
