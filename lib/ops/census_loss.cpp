#include "costvol/census_loss.h"

#include "kernels/ops/census_loss/census_loss.h"
#include "ops/call.h"

namespace costvol {
namespace {

struct CensusWork : ops::Census {
  CensusWork(Arena& arena, const ops::Census& given, DType dtype) : Census(given) {
    greys = ops::take_rows(arena, dtype, {items, 2, size.height, size.width});
    if (is_backward || result != SsimResult::map)
      plane = ops::take_rows(arena, dtype, {items, size.height, size.width});
    column_sums = arena.take<ops::CensusSums>(std::int64_t{items} * size.width);
    image_sums = arena.take<ops::CensusSums>(items + 1);
  }
};

ops::Census checked_census(const ops::Call& call, const ConstView& a, const ConstView& b,
                           const ConstView& mask, const CensusLossOptions& options) {
  const Dims map = census_loss_shape(a.shape(), {SsimResult::map, options.size});
  call.require_input({"b", b}, a.shape());
  if (mask && options.result == SsimResult::map)
    fail("census_loss: mask is given and result is map; a mask only weighs a mean");
  if (mask) call.require_input({"mask", mask}, map);
  ops::Census census{};
  census.images[0] = ops::DataRows(a);
  census.images[1] = ops::DataRows(b);
  census.mask = ops::DataRows(mask);
  census.items = static_cast<int>(map[0]);
  census.channels = static_cast<int>(a.shape()[1]);
  census.size = ops::size_of_maps(a);
  census.radius = options.size / 2;
  census.result = options.result;
  return census;
}

void add_up_census(const ops::Call& call, const ops::Census& census) {
  if (census.result != SsimResult::map)
    call.run_steps(ops::CensusColumnSums{census}, ops::CensusImageSums{census});
  if (census.result == SsimResult::mean) call.run_steps(ops::CensusMeans{census});
}

}  // namespace

void CensusLossOptions::validate() const {
  ops::require_choice("census_loss", "result", result, SsimResult::mean,
                      "map, image_means or mean");
  if (size < 1 || size > 63 || size % 2 == 0)
    fail("census_loss: size is ", size, "; it must be odd, and from 1 to 63");
}

Dims census_loss_shape(const Dims& a_shape, const CensusLossOptions& options) {
  options.validate();
  ops::require_features("census_loss", "a", a_shape, "(N, 1 or 3, H, W)");
  if (a_shape[1] != 1 && a_shape[1] != 3)
    fail("census_loss: a has ", a_shape[1], " channels; it must be grey or RGB");
  if (options.result == SsimResult::map) return {a_shape[0], 1, a_shape[2], a_shape[3]};
  return {options.result == SsimResult::mean ? 1 : a_shape[0]};
}

void census_loss(const Context& context, const ConstView& a, const ConstView& b,
                 const ConstView& mask, const View& out, const CensusLossOptions& options) {
  const ops::Call call("census_loss", context, a);
  ops::Census census = checked_census(call, a, b, mask, options);
  call.require_output({"out", out}, census_loss_shape(a.shape(), options),
                      {{"a", a}, {"b", b}, {"mask", mask}});
  census.out = ops::DataRows(out);
  const auto compute = [&](const ops::Census& work) {
    call.run_steps(ops::CensusGreys{work}, ops::CensusMap{work});
    add_up_census(call, work);
  };
  call.with_memory<CensusWork>(compute, census, a.dtype());
}

void census_loss_backward(const Context& context, const ConstView& a, const ConstView& b,
                          const ConstView& mask, const ConstView& grad_out, const View& grad_a,
                          const View& grad_b, const CensusLossOptions& options) {
  const ops::Call call("census_loss", context, a);
  ops::Census census = checked_census(call, a, b, mask, options);
  call.require_input({"grad_out", grad_out}, census_loss_shape(a.shape(), options));
  call.require_gradients(grad_a, grad_b,
                         {{"a", a}, {"b", b}, {"mask", mask}, {"grad_out", grad_out}});
  census.out = ops::DataRows(grad_out);
  census.gradients[0] = ops::DataRows(grad_a);
  census.gradients[1] = ops::DataRows(grad_b);
  census.is_backward = true;
  const auto differentiate = [&](const ops::Census& work) {
    add_up_census(call, work);
    call.run_steps(ops::CensusGreys{work}, ops::CensusWeights{work}, ops::CensusGradients{work});
  };
  if (grad_a || grad_b) call.with_memory<CensusWork>(differentiate, census, a.dtype());
}

}  // namespace costvol
