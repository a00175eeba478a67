#include "costvol/census_loss.h"

#include "kernels/ops/census_loss/census_loss.h"
#include "ops/call.h"

namespace costvol {
namespace {

ops::CensusJob checked_census(const ops::Call& call, const ConstView& a, const ConstView& b,
                              const ConstView& mask, const ConstView& out,
                              const CensusLossOptions& options) {
  const Dims map = census_loss_shape(a.shape(), {SsimResult::map, options.size});
  call.require_input({"b", b}, a.shape());
  if (mask && options.result == SsimResult::map)
    fail("census_loss: mask is given and result is map; a mask only weighs a mean");
  if (mask) call.require_input({"mask", mask}, map);
  return {{a, b}, mask, out, options.size / 2, options.result, {}};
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
  const ops::CensusJob job = checked_census(call, a, b, mask, out, options);
  call.require_output({"out", out}, census_loss_shape(a.shape(), options),
                      {{"a", a}, {"b", b}, {"mask", mask}});
  call.run_job(job);
}

void census_loss_backward(const Context& context, const ConstView& a, const ConstView& b,
                          const ConstView& mask, const ConstView& grad_out, const View& grad_a,
                          const View& grad_b, const CensusLossOptions& options) {
  const ops::Call call("census_loss", context, a);
  ops::CensusJob job = checked_census(call, a, b, mask, grad_out, options);
  call.require_input({"grad_out", grad_out}, census_loss_shape(a.shape(), options));
  call.require_gradients(grad_a, grad_b,
                         {{"a", a}, {"b", b}, {"mask", mask}, {"grad_out", grad_out}});
  job.gradients[0] = grad_a;
  job.gradients[1] = grad_b;
  if (job.is_backward()) call.run_job(job);
}

}  // namespace costvol
