#include "costvol/ssim.h"

#include <cmath>

#include "kernels/common/strided_copy.h"
#include "kernels/ops/ssim/ssim.h"
#include "ops/call.h"

namespace costvol {
namespace {

static_assert(SsimOptions::kMaxSize == 2 * ops::kMaxSsimRadius + 1);

// The bounds keep every square and reciprocal within a float.
void require_positive(const char* caller, const char* name, double value, double limit) {
  if (!(value >= 1 / limit && value <= limit)) {
    fail(caller, ": ", name, " is ", value, "; it must be from ", 1 / limit, " to ", limit);
  }
}

void validate_as(const char* caller, const SsimOptions& options) {
  ops::require_choice(caller, "result", options.result, SsimResult::mean,
                      "map, image_means or mean");
  ops::require_choice(caller, "border", options.border, SsimBorder::valid,
                      "zero, reflect or valid");
  ops::require_choice(caller, "window", options.window, SsimWindow::box, "gaussian or box");
  if (options.size < 1 || options.size > SsimOptions::kMaxSize || options.size % 2 == 0) {
    fail(caller, ": size is ", options.size, "; it must be odd, from 1 to ", SsimOptions::kMaxSize);
  }
  if (options.window == SsimWindow::gaussian) require_positive(caller, "sigma", options.sigma, 1e9);
  require_positive(caller, "data_range", options.data_range, 1e12);
  require_positive(caller, "c1", options.c1.value_or(1), 1e30);
  require_positive(caller, "c2", options.c2.value_or(1), 1e30);
}

// The pixels that the map lacks on each side.
int margin_of(const SsimOptions& options) {
  return options.border == SsimBorder::valid ? options.size / 2 : 0;
}

Dims result_shape(const char* caller, const Dims& a_shape, const SsimOptions& options,
                  bool averages_channels) {
  ops::require_features(caller, "a", a_shape, "(N, C, H, W)");
  const std::int64_t height = a_shape[2] - 2 * margin_of(options);
  const std::int64_t width = a_shape[3] - 2 * margin_of(options);
  if (height < 1 || width < 1) {
    fail(caller, ": a has shape ", to_string(a_shape),
         "; with the valid border it must be at least ", options.size, "x", options.size,
         ", the window's size");
  }
  if (options.result == SsimResult::mean) return {1};
  if (options.result == SsimResult::image_means) return {a_shape[0]};
  return {a_shape[0], averages_channels ? 1 : a_shape[1], height, width};
}

ops::SsimFormula<double> plain_ssim(const SsimOptions& options) {
  const auto square = [](double value) { return value * value; };
  ops::SsimFormula<double> formula{
      .weights = {},
      .twice_c1 = 2 * options.c1.value_or(square(0.01 * options.data_range)),
      .twice_c2 = 2 * options.c2.value_or(square(0.03 * options.data_range)),
      .offset = 0,
      .ssim_factor = 1,
      .l1_factor = 0};
  double total = 0;
  for (int i = 0; i <= options.size / 2; ++i) {
    formula.weights[i] =
        options.window == SsimWindow::box ? 1 : std::exp(-square(i / options.sigma) / 2);
    total += formula.weights[i] * (i == 0 ? 1 : 2);
  }
  for (double& weight : formula.weights) weight /= total;
  return formula;
}

}  // namespace

namespace ops {

// Checks the inputs and options, and turns them into the kernels' arguments.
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

  // For a view with the shape of a map.
  Slice as_map(const ConstView& view) const;
  void require_out(const View& out) const;
  void run_backward(SsimBackwardArgs args, const View& grad_a, const View& grad_b) const;

  const char* caller_;
  const ConstView& a_;
  const ConstView& b_;
  ConstView mask_;
  bool gives_map_;
  Dims out_shape_;
  SsimArgs args_{};
};

SsimCall::SsimCall(const char* caller, const Context& context, const ConstView& a,
                   const ConstView& b, const ConstView& mask, const SsimOptions& options)
    : Call(caller, context, a),
      caller_(caller),
      a_(a),
      b_(b),
      mask_(mask),
      gives_map_(options.result == SsimResult::map) {
  validate_as(caller, options);
  out_shape_ = result_shape(caller, a.shape(), options, false);
  require_input({"b", b}, a.shape());
  args_.a = as_slice(a);
  args_.b = as_slice(b);
  args_.radius = options.size / 2;
  args_.reflects = options.border == SsimBorder::reflect;
  args_.map_rows = {margin_of(options), args_.size().height - margin_of(options)};
  args_.map_columns = {margin_of(options), args_.size().width - margin_of(options)};
  args_.exact_formula = plain_ssim(options);
  args_.groups = gives_map_ ? 0 : static_cast<int>(out_shape_[0]);
}

SsimCall::SsimCall(const Context& context, const ConstView& a, const ConstView& b,
                   const SsimOptions& options)
    : SsimCall("ssim", context, a, b, {}, options) {}

SsimCall::SsimCall(const Context& context, const ConstView& a, const ConstView& b,
                   const ConstView& mask, const PhotometricOptions& options)
    : SsimCall("photometric_loss", context, a, b, mask, options.ssim) {
  out_shape_ = photometric_loss_shape(a.shape(), options);
  args_.exact_formula.offset = options.ssim_weight / 2;
  args_.exact_formula.ssim_factor = -options.ssim_weight / 2;
  args_.exact_formula.l1_factor = options.l1_weight;
  args_.averages = gives_map_;
  if (!mask) return;
  if (gives_map_) fail(caller_, ": mask is given and result is map; a mask only weighs a mean");
  require_input({"mask", mask},
                {args_.batches(), 1, args_.map_size().height, args_.map_size().width});
  args_.mask = as_map(mask);
}

Slice SsimCall::as_map(const ConstView& view) const {
  Slice map = as_slice(view).from(0, 0, -args_.map_rows.begin, -args_.map_columns.begin);
  if (map.sheets == 1) {
    map.sheets = args_.channels();
    map.sheet_stride = 0;
  }
  return map;
}

void SsimCall::require_out(const View& out) const {
  require_output({"out", out}, out_shape_, {{"a", a_}, {"b", b_}, {"mask", mask_}});
}

void SsimCall::forward(const View& out) const {
  require_out(out);
  if (element_count(out_shape_) == 0) return;
  ops::SsimArgs args = args_;
  if (gives_map_) {
    args.map = as_map(out);
  } else {
    args.means = as_slice(out);
  }
  on_backend([&](const auto& backend) {
    if (args.batches() == 0) return fill_with_zeros(backend, out);
    with_scratch(ops::ssim_scratch_bytes(backend, args),
                 [&](Scratch scratch) { ops::ssim(backend, args, scratch); });
  });
}

void SsimCall::backward(const ConstView& grad_out, const View& grad_a, const View& grad_b) const {
  require_input({"grad_out", grad_out}, out_shape_);
  require_gradients(grad_a, grad_b,
                    {{"a", a_}, {"b", b_}, {"mask", mask_}, {"grad_out", grad_out}});
  if (args_.batches() == 0 || (!grad_a && !grad_b)) return;
  ops::SsimBackwardArgs args{args_, {}, 1, {}, {}};
  if (gives_map_) {
    args.forward.map = as_map(grad_out);
  } else {
    args.grad_means = as_slice(grad_out);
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
  ops::SsimBackwardArgs args{args_, {}, grad_out, {}, {}};
  args.forward.means = as_slice(out);
  run_backward(args, grad_a, grad_b);
}

void SsimCall::run_backward(ops::SsimBackwardArgs args, const View& grad_a,
                            const View& grad_b) const {
  if (grad_a) args.grad_a = as_slice(grad_a);
  if (grad_b) args.grad_b = as_slice(grad_b);
  on_backend([&](const auto& backend) {
    with_scratch(ops::ssim_backward_scratch_bytes(backend, args),
                 [&](Scratch scratch) { ops::ssim_backward(backend, args, scratch); });
  });
}

}  // namespace ops

void SsimOptions::validate() const { validate_as("ssim", *this); }

void PhotometricOptions::validate() const {
  validate_as("photometric_loss", ssim);
  ops::require_finite("photometric_loss", "ssim_weight", ssim_weight);
  ops::require_finite("photometric_loss", "l1_weight", l1_weight);
}

Dims ssim_shape(const Dims& a_shape, const SsimOptions& options) {
  options.validate();
  return result_shape("ssim", a_shape, options, false);
}

Dims photometric_loss_shape(const Dims& a_shape, const PhotometricOptions& options) {
  options.validate();
  return result_shape("photometric_loss", a_shape, options.ssim, true);
}

void ssim(const Context& context, const ConstView& a, const ConstView& b, const View& out,
          const SsimOptions& options) {
  ops::SsimCall(context, a, b, options).forward(out);
}

void photometric_loss(const Context& context, const ConstView& a, const ConstView& b,
                      const ConstView& mask, const View& out, const PhotometricOptions& options) {
  ops::SsimCall(context, a, b, mask, options).forward(out);
}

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
