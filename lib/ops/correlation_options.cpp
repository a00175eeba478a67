// The options of local correlation: their bounds, the shape that they give, and the conventions.
#include <cstdlib>

#include "costvol/correlation.h"
#include "ops/call.h"

namespace costvol {
namespace {

constexpr int kMaxOption = 1 << 24;

void require_bounds(const char* name, int value, int least) {
  if (value < least) fail("correlation: ", name, " is ", value, "; it must be at least ", least);
  if (value > kMaxOption) {
    fail("correlation: ", name, " is ", value, "; it must be at most ", kMaxOption);
  }
}

void require_bounds(const char* name, PerAxis value, int least) {
  if (std::min(value.x, value.y) >= least && std::max(value.x, value.y) <= kMaxOption) return;
  require_bounds(concat(name, ".x").c_str(), value.x, least);
  require_bounds(concat(name, ".y").c_str(), value.y, least);
}

void require_reach(const char* count_name, PerAxis count, const char* step_name, PerAxis step) {
  for (const auto axis : {&PerAxis::x, &PerAxis::y}) {
    const char* const suffix = axis == &PerAxis::x ? ".x" : ".y";
    if (step.*axis == 0) fail("correlation: ", step_name, suffix, " is 0; it must not be");
    if (std::int64_t{count.*axis - 1} * std::abs(step.*axis) > kMaxOption) {
      fail("correlation: ", count_name, suffix, " is ", count.*axis, " and ", step_name, suffix,
           " is ", step.*axis, "; they must span at most ", kMaxOption, " pixels");
    }
  }
}

std::int64_t output_size(std::int64_t size, const CorrelationOptions& options, int PerAxis::*axis) {
  const std::int64_t padded = size + 2 * std::int64_t{options.padding.*axis};
  const std::int64_t extent = (options.kernel.*axis - 1) * options.dilation.*axis + 1;
  if (padded < extent) {
    const bool is_x = axis == &PerAxis::x;
    fail("correlation: out would be empty: the kernel spans ", extent, " pixels, but the ",
         is_x ? "width" : "height", " of ", size, " with padding.", is_x ? "x " : "y ",
         options.padding.*axis, " gives only ", padded);
  }
  return (padded - extent) / options.stride.*axis + 1;
}

}  // namespace

PerAxis CorrelationOptions::first_displacement() const {
  if (first) return *first;
  return {-((patch.x - 1) / 2) * step.x, -((patch.y - 1) / 2) * step.y};
}

void CorrelationOptions::validate() const {
  ops::require_comparison("correlation", comparison);
  require_bounds("patch", patch, 1);
  if (std::int64_t{patch.x} * patch.y > kMaxOption) {
    fail("correlation: patch is ", patch.x, "x", patch.y, "; it must have at most ", kMaxOption,
         " displacements");
  }
  require_bounds("step", step, -kMaxOption);
  require_reach("patch", patch, "step", step);
  require_bounds("first", first_displacement(), -kMaxOption);
  require_bounds("kernel", kernel, 1);
  require_bounds("stride", stride, 1);
  require_bounds("padding", padding, -kMaxOption);
  require_bounds("dilation", dilation, 1);
  require_reach("kernel", kernel, "dilation", dilation);
  require_bounds("groups", groups.value_or(1), 1);
  ops::require_finite_scale("correlation", scale);
}

CorrelationOptions sampler_correlation(const SamplerConvention& sampler) {
  require_bounds("dilation_patch", sampler.dilation_patch, 1);
  CorrelationOptions options;
  options.patch = sampler.patch_size;
  options.step = sampler.dilation_patch;
  options.kernel = sampler.kernel_size;
  options.stride = sampler.stride;
  options.padding = sampler.padding;
  options.dilation = sampler.dilation;
  options.validate();
  return options;
}

CorrelationOptions flownet_correlation(const FlowNetConvention& flownet) {
  require_bounds("kernel_size", flownet.kernel_size, 1);
  if (flownet.kernel_size % 2 == 0) {
    fail("correlation: kernel_size is ", flownet.kernel_size, "; it must be odd");
  }
  require_bounds("max_displacement", flownet.max_displacement, 0);
  require_bounds("stride1", flownet.stride1, 1);
  require_bounds("stride2", flownet.stride2, 1);
  require_bounds("pad_size", flownet.pad_size, 0);
  const int radius = flownet.max_displacement / flownet.stride2;
  CorrelationOptions options;
  options.comparison = flownet.comparison;
  options.patch = 2 * radius + 1;
  options.step = flownet.stride2;
  options.kernel = flownet.kernel_size;
  options.stride = flownet.stride1;
  options.padding = flownet.pad_size - flownet.max_displacement;
  options.average = true;
  options.flatten = true;
  options.validate();
  return options;
}

CorrelationOptions disparity_correlation(int min_disparity, int max_disparity,
                                         Comparison comparison) {
  require_bounds("min_disparity", min_disparity, -kMaxOption);
  require_bounds("max_disparity", max_disparity, min_disparity);
  CorrelationOptions options;
  options.comparison = comparison;
  options.patch = {max_disparity - min_disparity + 1, 1};
  options.first = {-min_disparity, 0};
  options.step = {-1, 1};
  options.flatten = true;
  options.validate();
  return options;
}

Dims correlation_shape(const Dims& input_shape, const CorrelationOptions& options) {
  options.validate();
  ops::require_features("correlation", "a", input_shape, "(N, C, H, W)");
  Dims shape{input_shape[0]};
  if (options.groups) {
    if (input_shape[1] % *options.groups != 0) {
      fail("correlation: groups is ", *options.groups, "; it must divide the ", input_shape[1],
           " channels");
    }
    shape.push_back(*options.groups);
  }
  if (!options.flatten) shape.push_back(options.patch.y);
  shape.push_back(std::int64_t{options.patch.x} * (options.flatten ? options.patch.y : 1));
  shape.push_back(output_size(input_shape[2], options, &PerAxis::y));
  shape.push_back(output_size(input_shape[3], options, &PerAxis::x));
  return shape;
}

}  // namespace costvol
