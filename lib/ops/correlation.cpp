#include "costvol/correlation.h"

#include "kernels/common/strided_copy.h"
#include "ops/call.h"
#include "ops/correlation_plan.h"

namespace costvol {

void correlation(const Context& context, const ConstView& a, const ConstView& b, const View& out,
                 const CorrelationOptions& options) {
  const ops::Call call("correlation", context, a);
  const Dims shape = correlation_shape(a.shape(), options);
  call.require_input({"b", b}, a.shape());
  call.require_output({"out", out}, shape, {{"a", a}, {"b", b}});
  if (shape[0] == 0) return;

  const ops::CorrelationPlan plan(a.shape(), options);
  call.on_backend([&](const auto& backend) {
    call.with_scratch(plan.scratch_bytes(backend, a, b, out),
                      [&](Scratch scratch) { plan.forward(backend, a, b, out, scratch); });
  });
}

void correlation_backward(const Context& context, const ConstView& a, const ConstView& b,
                          const ConstView& grad_out, const View& grad_a, const View& grad_b,
                          const CorrelationOptions& options) {
  const ops::Call call("correlation", context, a);
  const Dims shape = correlation_shape(a.shape(), options);
  call.require_input({"b", b}, a.shape());
  call.require_input({"grad_out", grad_out}, shape);
  call.require_gradients(grad_a, grad_b, {{"a", a}, {"b", b}, {"grad_out", grad_out}});
  if (shape[0] == 0 || (!grad_a && !grad_b)) return;

  const ops::CorrelationPlan plan(a.shape(), options);
  const ops::CorrelationPlan::Backward views{a, b, grad_out, grad_a, grad_b};
  call.on_backend([&](const auto& backend) {
    call.with_scratch(plan.scratch_bytes(backend, views), [&](Scratch scratch) {
      for (const View& gradient : {grad_a, grad_b}) {
        if (gradient && !plan.writes_every_pixel()) fill_with_zeros(backend, gradient);
      }
      plan.backward(backend, views, scratch);
    });
  });
}

}  // namespace costvol
