#include "ops/warp_call.h"

namespace costvol {

void warp_backward(const Context& context, const ConstView& image, const ConstView& field,
                   const ConstView& grad_out, const View& grad_image, const View& grad_field,
                   const WarpOptions& options) {
  const ops::Call call("warp", context, {"image", image});
  kernels::WarpBackwardArgs args{
      ops::checked_warp_args(call, image, field, options), {}, {}, options.deterministic};
  call.require_input({"grad_out", grad_out}, warp_shape(image.shape(), field.shape()));
  args.forward.out = kernels::as_slice(grad_out);
  const auto checked_gradient = [&](ops::Operand gradient, const ConstView& of) {
    if (!gradient.view) return kernels::Slice{};
    call.require_output(gradient, of.shape(), of.dtype(),
                        {{"image", image}, {"field", field}, {"grad_out", grad_out}});
    return kernels::as_slice(gradient.view);
  };
  args.grad_image = checked_gradient({"grad_image", grad_image}, image);
  args.grad_field = checked_gradient({"grad_field", grad_field}, field);
  call.require_separate({"grad_field", grad_field}, {"grad_image", grad_image});
  if (args.forward.batches() == 0 || (!grad_image && !grad_field)) return;

  call.on_backend([&](const auto& backend) {
    call.with_scratch(kernels::warp_backward_scratch_bytes(backend, args),
                      [&](Scratch scratch) { kernels::warp_backward(backend, args, scratch); });
  });
}

}  // namespace costvol
