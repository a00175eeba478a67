#include "ops/ssim_call.h"

namespace costvol {
namespace ops {

void SsimCall::backward(const ConstView& grad_out, const View& grad_a, const View& grad_b) const {
  require_input({"grad_out", grad_out}, out_shape_);
  require_gradients(grad_a, grad_b,
                    {{"a", a_}, {"b", b_}, {"mask", mask_}, {"grad_out", grad_out}});
  if (args_.batches() == 0 || (!grad_a && !grad_b)) return;
  kernels::SsimBackwardArgs args{args_, {}, 1, {}, {}};
  if (gives_map_) {
    args.forward.map = as_map(grad_out);
  } else {
    args.grad_means = kernels::as_slice(grad_out);
  }
  run_backward(args, grad_a, grad_b);
}

void SsimCall::both(const View& out, const View& grad_a, const View& grad_b,
                    double grad_out) const {
  if (gives_map_) fail(caller_, ": result is map; it must be a mean to come with its gradients");
  require_finite(caller_, "grad_out", grad_out);
  require_out(out);
  require_gradients(grad_a, grad_b, {{"a", a_}, {"b", b_}, {"mask", mask_}});
  require_separate({"grad_a", grad_a}, {"out", out});
  require_separate({"grad_b", grad_b}, {"out", out});
  if (args_.batches() == 0 || (!grad_a && !grad_b)) return forward(out);
  kernels::SsimBackwardArgs args{args_, {}, grad_out, {}, {}};
  args.forward.means = kernels::as_slice(out);
  run_backward(args, grad_a, grad_b);
}

void SsimCall::run_backward(kernels::SsimBackwardArgs args, const View& grad_a,
                            const View& grad_b) const {
  if (grad_a) args.grad_a = kernels::as_slice(grad_a);
  if (grad_b) args.grad_b = kernels::as_slice(grad_b);
  on_backend([&](const auto& backend) {
    with_scratch(kernels::ssim_backward_scratch_bytes(backend, args),
                 [&](Scratch scratch) { kernels::ssim_backward(backend, args, scratch); });
  });
}

}  // namespace ops

void ssim_backward(const Context& context, const ConstView& a, const ConstView& b,
                   const ConstView& grad_out, const View& grad_a, const View& grad_b,
                   const SsimOptions& options) {
  ops::SsimCall(context, a, b, options).backward(grad_out, grad_a, grad_b);
}

void ssim_with_gradients(const Context& context, const ConstView& a, const ConstView& b,
                         const View& out, const View& grad_a, const View& grad_b,
                         const SsimOptions& options, double grad_out) {
  ops::SsimCall(context, a, b, options).both(out, grad_a, grad_b, grad_out);
}

void photometric_loss_backward(const Context& context, const ConstView& a, const ConstView& b,
                               const ConstView& mask, const ConstView& grad_out, const View& grad_a,
                               const View& grad_b, const PhotometricOptions& options) {
  ops::SsimCall(context, a, b, mask, options).backward(grad_out, grad_a, grad_b);
}

void photometric_loss_with_gradients(const Context& context, const ConstView& a, const ConstView& b,
                                     const ConstView& mask, const View& out, const View& grad_a,
                                     const View& grad_b, const PhotometricOptions& options,
                                     double grad_out) {
  ops::SsimCall(context, a, b, mask, options).both(out, grad_a, grad_b, grad_out);
}

}  // namespace costvol
