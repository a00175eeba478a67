#include "costvol/warp.h"

#include "kernels/ops/warp/warp.h"
#include "ops/call.h"

namespace costvol {
namespace {

// The caller checks `out` and `inside`, and fills them in.
ops::WarpArgs checked_warp_args(const ops::Call& call, const ConstView& image,
                                const ConstView& field, const WarpOptions& options) {
  options.validate();
  call.require_input({"field", field}, field.shape(), real_dtype_for(image.dtype()));
  warp_shape(image.shape(), field.shape());
  return {as_slice(image), as_slice(field), {}, {}, options.border == WarpBorder::edge};
}

}  // namespace

void WarpOptions::validate() const {
  ops::require_choice("warp", "border", border, WarpBorder::edge, "zero or edge");
}

Dims warp_shape(const Dims& image_shape, const Dims& field_shape) {
  ops::require_features("warp", "image", image_shape, "(N, C, H2, W2)");
  ops::require_features("warp", "field", field_shape, "(N, 2, H, W) or (N, 1, H, W)");
  if (field_shape[0] != image_shape[0] || field_shape[1] > 2) {
    fail("warp: field has shape ", to_string(field_shape), "; it must be a flow (", image_shape[0],
         ", 2, H, W) or a disparity (", image_shape[0], ", 1, H, W), as image has shape ",
         to_string(image_shape));
  }
  return {image_shape[0], image_shape[1], field_shape[2], field_shape[3]};
}

void warp(const Context& context, const ConstView& image, const ConstView& field, const View& out,
          const View& inside, const WarpOptions& options) {
  const ops::Call call("warp", context, {"image", image});
  ops::WarpArgs args = checked_warp_args(call, image, field, options);
  const Dims shape = warp_shape(image.shape(), field.shape());
  call.require_output({"out", out}, shape, {{"image", image}, {"field", field}});
  args.out = as_slice(out);
  if (inside) {
    call.require_output({"inside", inside}, {shape[0], 1, shape[2], shape[3]},
                        {{"image", image}, {"field", field}});
    call.require_separate({"inside", inside}, {"out", out});
    args.inside = as_slice(inside);
  }
  if (args.batches() == 0) return;
  call.on_backend([&](const auto& backend) { ops::warp(backend, args); });
}

void warp_backward(const Context& context, const ConstView& image, const ConstView& field,
                   const ConstView& grad_out, const View& grad_image, const View& grad_field,
                   const WarpOptions& options) {
  const ops::Call call("warp", context, {"image", image});
  ops::WarpBackwardArgs args{
      checked_warp_args(call, image, field, options), {}, {}, options.deterministic};
  call.require_input({"grad_out", grad_out}, warp_shape(image.shape(), field.shape()));
  args.forward.out = as_slice(grad_out);
  const auto checked_gradient = [&](ops::Operand gradient, const ConstView& of) {
    if (!gradient.view) return Slice{};
    call.require_output(gradient, of.shape(), of.dtype(),
                        {{"image", image}, {"field", field}, {"grad_out", grad_out}});
    return as_slice(gradient.view);
  };
  args.grad_image = checked_gradient({"grad_image", grad_image}, image);
  args.grad_field = checked_gradient({"grad_field", grad_field}, field);
  call.require_separate({"grad_field", grad_field}, {"grad_image", grad_image});
  if (args.forward.batches() == 0 || (!grad_image && !grad_field)) return;

  call.on_backend([&](const auto& backend) {
    call.with_scratch(ops::warp_backward_scratch_bytes(backend, args),
                      [&](Scratch scratch) { ops::warp_backward(backend, args, scratch); });
  });
}

}  // namespace costvol
