#include "costvol/ssim.h"

#include <cmath>

#include "kernels/strided_copy.h"
#include "ops/ssim_call.h"

namespace costvol {
namespace {

static_assert(SsimOptions::kMaxSize == 2 * kernels::kMaxSsimRadius + 1);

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

kernels::SsimFormula<double> plain_ssim(const SsimOptions& options) {
  const auto square = [](double value) { return value * value; };
  kernels::SsimFormula<double> formula{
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
  args_.a = kernels::as_slice(a);
  args_.b = kernels::as_slice(b);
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

kernels::Slice SsimCall::as_map(const ConstView& view) const {
  kernels::Slice map =
      kernels::as_slice(view).from(0, 0, -args_.map_rows.begin, -args_.map_columns.begin);
  if (map.planes == 1) {
    map.planes = args_.channels();
    map.plane_stride = 0;
  }
  return map;
}

void SsimCall::require_out(const View& out) const {
  require_output({"out", out}, out_shape_, {{"a", a_}, {"b", b_}, {"mask", mask_}});
}

void SsimCall::forward(const View& out) const {
  require_out(out);
  if (element_count(out_shape_) == 0) return;
  kernels::SsimArgs args = args_;
  if (gives_map_) {
    args.map = as_map(out);
  } else {
    args.means = kernels::as_slice(out);
  }
  on_backend([&](const auto& backend) {
    if (args.batches() == 0) return kernels::fill_with_zeros(backend, out);
    with_scratch(kernels::ssim_scratch_bytes(backend, args),
                 [&](Scratch scratch) { kernels::ssim(backend, args, scratch); });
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

}  // namespace costvol
