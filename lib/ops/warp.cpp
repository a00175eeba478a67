#include "costvol/warp.h"

#include "ops/warp_call.h"

namespace costvol {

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

kernels::WarpArgs ops::checked_warp_args(const Call& call, const ConstView& image,
                                         const ConstView& field, const WarpOptions& options) {
  options.validate();
  call.require_input({"field", field}, field.shape(), real_dtype_for(image.dtype()));
  warp_shape(image.shape(), field.shape());
  return {kernels::as_slice(image),
          kernels::as_slice(field),
          {},
          {},
          options.border == WarpBorder::edge};
}

void warp(const Context& context, const ConstView& image, const ConstView& field, const View& out,
          const View& inside, const WarpOptions& options) {
  const ops::Call call("warp", context, {"image", image});
  kernels::WarpArgs args = ops::checked_warp_args(call, image, field, options);
  const Dims shape = warp_shape(image.shape(), field.shape());
  call.require_output({"out", out}, shape, {{"image", image}, {"field", field}});
  args.out = kernels::as_slice(out);
  if (inside) {
    call.require_output({"inside", inside}, {shape[0], 1, shape[2], shape[3]},
                        {{"image", image}, {"field", field}});
    call.require_separate({"inside", inside}, {"out", out});
    args.inside = kernels::as_slice(inside);
  }
  if (args.batches() == 0) return;
  call.on_backend([&](const auto& backend) { kernels::warp(backend, args); });
}

}  // namespace costvol
