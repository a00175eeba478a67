#include "tests/ops/cases/correlation.h"

#include "tests/ops/cases/list.h"
#include "tests/ops/reference_volumes.h"

namespace costvol::test {
namespace {

std::vector<Operator> small_correlations(const Dims& shape) {
  std::vector<Operator> cases;
  for (const Comparison comparison : {Comparison::multiply, Comparison::subtract}) {
    CorrelationOptions options = sampler_correlation({.patch_size = {5, 3}});
    options.comparison = comparison;
    cases.push_back(correlation_of(shape, options));
    cases.push_back(correlation_of(shape, flownet_correlation({3, 2, 1, 2, 3, comparison})));
  }
  return cases;
}

std::vector<Operator> thin_correlations(const Dims& shape) {
  return {correlation_of(
      shape,
      sampler_correlation({.kernel_size = 2, .patch_size = 2, .padding = 1, .dilation_patch = 2}))};
}

Operator bulky_correlation() {
  return correlation_of({1, 1, 64, 512}, disparity_correlation(0, 63));
}

std::vector<TimedCase> timed_correlations() {
  std::vector<TimedCase> cases;
  const auto add = [&](const char* name, const Dims& shape, const CorrelationOptions& options,
                       StridesFor strides = dense_strides) {
    const double terms =
        static_cast<double>(element_count(shape)) * options.patch.x * options.patch.y;
    add_both_passes(cases, name, correlation_of(shape, options), {terms, options.comparison},
                    strides);
  };
  const auto subtracting = [](CorrelationOptions options) {
    options.comparison = Comparison::subtract;
    return options;
  };
  const CorrelationOptions flownetc = flownet_correlation({});
  const CorrelationOptions pwc = sampler_correlation({.patch_size = 9});
  const CorrelationOptions stereo = sampler_correlation({.patch_size = {81, 1}});
  CorrelationOptions gwcnet = disparity_correlation(0, 47);
  gwcnet.groups = 40;
  add("flownetc", {4, 256, 48, 64}, flownetc);
  add("pwc", {8, 64, 96, 128}, pwc);
  add("stereo", {4, 128, 96, 312}, stereo);
  add("k3", {4, 64, 96, 128},
      sampler_correlation({.kernel_size = 3, .patch_size = 9, .padding = 1}));
  add("flownetc_subtract", {4, 256, 48, 64}, subtracting(flownetc));
  add("pwc_subtract", {8, 64, 96, 128}, subtracting(pwc));
  // Neighbours of those, which show that no shape is special.
  add("flownetc_odd", {4, 256, 47, 67}, flownetc);
  add("pwc_odd", {8, 64, 95, 131}, pwc);
  add("pwc_c96", {8, 96, 96, 128}, pwc);
  add("pwc_patch7", {8, 64, 96, 128}, sampler_correlation({.patch_size = 7}));
  add("pwc_channels_last", {8, 64, 96, 128}, pwc, channels_last_strides);
  add("stereo_odd", {4, 128, 94, 311}, stereo);
  add("gwcnet", {1, 320, 96, 312}, gwcnet);
  return cases;
}

}  // namespace

Operator correlation_of(const Dims& shape, const CorrelationOptions& options) {
  return {
      concat("correlation ", text_of(options.comparison), " ", to_string(shape), " patch ",
             text_of(options.patch), " first ", text_of(options.first_displacement()), " step ",
             text_of(options.step), " kernel ", text_of(options.kernel), " stride ",
             text_of(options.stride), " padding ", text_of(options.padding), " dilation ",
             text_of(options.dilation), " groups ", options.groups.value_or(0)),
      {{"a", shape}, {"b", shape}},
      correlation_shape(shape, options),
      [=](auto& context, auto& in, auto& out) { correlation(context, in[0], in[1], out, options); },
      [=](auto& context, auto& in, auto& grad_out, auto& grad) {
        correlation_backward(context, in[0], in[1], grad_out, grad[0], grad[1], options);
      },
      [=](auto& in, auto& grad_out) {
        return reference::correlation(in[0], in[1], grad_out, options);
      }};
}

OperatorEntry correlation_entry() {
  return {small_correlations, thin_correlations, bulky_correlation, timed_correlations};
}

}  // namespace costvol::test
