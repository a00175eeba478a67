#include "ops/correlation_plan.h"

#include <bit>
#include <cstdlib>
#include <numeric>

namespace costvol::ops {
namespace {

// Rows that start on a multiple of this many elements can be moved in whole vectors.
constexpr int kRowAlignment = 8;

bool needs_box_sum(const CorrelationOptions& options) {
  const auto along = [&](int PerAxis::*axis) {
    return options.kernel.*axis > 1 ||
           (options.patch.*axis > 1 && options.step.*axis % options.stride.*axis != 0);
  };
  return along(&PerAxis::x) || along(&PerAxis::y);
}

Lattice whole_lattice(const ConstView& volume) {
  return make_lattice(volume, {0, 1, 1}, {0, 1, 1});
}

}  // namespace

CorrelationPlan::Axis::Axis(int size, const CorrelationOptions& options, int PerAxis::*axis)
    : origin(-(options.padding.*axis)), is_mirrored(options.step.*axis < 0) {
  const int patch = options.patch.*axis;
  const int kernel = options.kernel.*axis;
  const int stride = options.stride.*axis;
  const int dilation = kernel > 1 ? options.dilation.*axis : stride;
  const int step = std::abs(options.step.*axis);
  spacing = std::gcd(std::gcd(stride, dilation), patch > 1 ? step : 0);
  pitch = patch > 1 ? step : spacing;
  lowest_displacement = options.first_displacement().*axis - (is_mirrored ? (patch - 1) * step : 0);

  const int reach = (kernel - 1) * dilation;
  const int last_output = (size - 2 * origin - reach - 1) / stride;
  points = (last_output * stride + reach) / spacing + 1;
  taps = {kernel, 0, stride / spacing, dilation / spacing, 1};

  if (needs_box_sum(options) && spacing == 1) {
    // The volume is ours to place. Products with the padding are zero, so it can leave them out.
    const bool skips_padding = options.comparison == Comparison::multiply;
    int begin = skips_padding ? std::clamp(origin, 0, size - 1) : origin;
    const int end = skips_padding ? std::clamp(origin + points, begin + 1, size) : origin + points;
    if (axis == &PerAxis::x) begin &= -kRowAlignment;
    taps.first = origin - begin;
    origin = begin;
    points = end - begin;
  }
  phases = std::min(pitch / spacing, points);
}

CorrelationPlan::CorrelationPlan(const Dims& input_shape, const CorrelationOptions& options)
    : options_(options),
      y_(static_cast<int>(input_shape[2]), options, &PerAxis::y),
      x_(static_cast<int>(input_shape[3]), options, &PerAxis::x),
      batches_(static_cast<int>(input_shape[0])),
      groups_(options.groups.value_or(1)),
      scale_(options.scale) {
  const std::int64_t channels = input_shape[1] / groups_;
  if (options.average) {
    scale_ /= static_cast<double>(channels) * options.kernel.x * options.kernel.y;
  }
}

CorrelationPlan::Steps CorrelationPlan::forward_steps(Arena& arena, const ConstView& a,
                                                      const ConstView& b,
                                                      const ConstView& out) const {
  if (!needs_box_sum(options_)) return {band_args(a, b, with_six_axes(out), scale_), {}};
  const ConstView volume = take_volume(arena, real_dtype_for(a.dtype()));
  return {band_args(a, b, volume, 1), BoxSumArgs{{batches_, groups_, {1, 1}},
                                                 whole_lattice(volume),
                                                 whole_lattice(with_six_axes(out)),
                                                 y_.taps,
                                                 x_.taps,
                                                 scale_}};
}

CorrelationPlan::Steps CorrelationPlan::backward_steps(Arena& arena, const Backward& views) const {
  const ConstView grad_out = with_six_axes(views.grad_out);
  if (!needs_box_sum(options_)) return {band_args(views.a, views.b, grad_out, scale_), {}};
  // Tensor cores need the volume in the features' type. Shrinking it keeps float16 from
  // overflowing.
  const ConstView volume = take_volume(arena, views.a.dtype());
  const auto terms = static_cast<std::uint64_t>(y_.taps.count) * x_.taps.count;
  const auto shrink = static_cast<double>(std::bit_ceil(terms));
  return {band_args(views.a, views.b, volume, scale_ * shrink),
          BoxSumArgs{{batches_, groups_, {1, 1}},
                     whole_lattice(grad_out),
                     whole_lattice(volume),
                     y_.taps.transposed(),
                     x_.taps.transposed(),
                     1 / shrink}};
}

BandBackwardArgs CorrelationPlan::with_gradients(const Steps& steps, const Backward& views) const {
  BandBackwardArgs args{steps.band, {}, {}};
  if (views.grad_a) args.grad_a = features_lattice(views.grad_a, y_.in_a(), x_.in_a());
  if (views.grad_b) args.grad_b = features_lattice(views.grad_b, y_.in_b(), x_.in_b());
  return args;
}

BandArgs CorrelationPlan::band_args(const ConstView& a, const ConstView& b, const ConstView& volume,
                                    double scale) const {
  return {options_.comparison,
          scale,
          {batches_, groups_, {x_.phases, y_.phases}},
          features_lattice(a, y_.in_a(), x_.in_a()),
          features_lattice(b, y_.in_b(), x_.in_b()),
          mirrored(make_lattice(volume, y_.in_volume(), x_.in_volume()), y_.is_mirrored,
                   x_.is_mirrored)};
}

Lattice CorrelationPlan::features_lattice(const ConstView& features, Sampling y, Sampling x) const {
  const Dims& shape = features.shape();
  const Dims& strides = features.strides();
  const std::int64_t channels = shape[1] / groups_;
  return make_lattice({features.data(),
                       features.dtype(),
                       {shape[0], groups_, 1, channels, shape[2], shape[3]},
                       {strides[0], groups_ > 1 ? channels * strides[1] : 0, 0, strides[1],
                        strides[2], strides[3]}},
                      y, x);
}

ConstView CorrelationPlan::with_six_axes(const ConstView& out) const {
  const Dims& strides = out.strides();
  const int sheet_axis = out.rank() - 3;
  const std::int64_t layer_stride =
      options_.flatten ? options_.patch.x * strides[sheet_axis] : strides[sheet_axis - 1];
  return {out.data(),
          out.dtype(),
          {batches_, groups_, options_.patch.y, options_.patch.x, out.shape()[sheet_axis + 1],
           out.shape()[sheet_axis + 2]},
          {strides[0], options_.groups ? strides[1] : 0, layer_stride, strides[sheet_axis],
           strides[sheet_axis + 1], strides[sheet_axis + 2]}};
}

ConstView CorrelationPlan::take_volume(Arena& arena, DType dtype) const {
  // While the arena only measures there is no memory, but a view needs an address.
  alignas(kAlignment) static constexpr std::byte kNowhere{};
  const Dims shape{batches_, groups_, options_.patch.y, options_.patch.x, y_.points, x_.points};
  Dims padded = shape;
  padded[5] = round_up(x_.points, kRowAlignment);
  const void* const data = arena.take(dtype, element_count(padded));
  return {data != nullptr ? data : &kNowhere, dtype, shape, dense_strides(padded)};
}

}  // namespace costvol::ops
