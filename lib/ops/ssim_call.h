// What the forward and backward calls of SSIM and the photometric loss share.
#pragma once

#include "costvol/ssim.h"
#include "kernels/ssim.h"
#include "ops/call.h"

namespace costvol::ops {

/// Checks the inputs and options, and turns them into the kernels' arguments.
class SsimCall : public Call {
 public:
  SsimCall(const Context& context, const ConstView& a, const ConstView& b,
           const SsimOptions& options);
  SsimCall(const Context& context, const ConstView& a, const ConstView& b, const ConstView& mask,
           const PhotometricOptions& options);

  void forward(const View& out) const;
  void backward(const ConstView& grad_out, const View& grad_a, const View& grad_b) const;
  void both(const View& out, const View& grad_a, const View& grad_b, double grad_out) const;

 private:
  SsimCall(const char* caller, const Context& context, const ConstView& a, const ConstView& b,
           const ConstView& mask, const SsimOptions& options);

  /// For a view with the shape of a map.
  kernels::Slice as_map(const ConstView& view) const;
  void require_out(const View& out) const;
  void run_backward(kernels::SsimBackwardArgs args, const View& grad_a, const View& grad_b) const;

  const char* caller_;
  const ConstView& a_;
  const ConstView& b_;
  ConstView mask_;
  bool gives_map_;
  Dims out_shape_;
  kernels::SsimArgs args_{};
};

}  // namespace costvol::ops
