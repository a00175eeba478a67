#include "tests/ops/cases/networks.h"

#include <cmath>

#include "costvol/names.h"
#include "tests/ops/cases/list.h"

namespace costvol::test {
namespace {

using Content = OperatorInput::Content;

// `value_at(indices, noise from -1 to 1)`, rounded so that float32 holds it.
OperatorInput positions(const char* name, const Dims& shape,
                        const std::function<double(const Dims&, double)>& value_at) {
  return {name, shape, Content::coordinates, false, [=] {
            Random random(3);
            Array values = zeros(shape);
            for (std::int64_t i = 0; double& value : values_of(values))
              value = static_cast<float>(value_at(indices_of(i++, shape), random.real(-1, 1)));
            return values;
          }};
}

ConstView optional_input(const InputViews& in, std::size_t index) {
  return index < in.size() ? in[index] : ConstView();
}

Dims with_channels(Dims shape, std::int64_t channels) {
  shape[1] = channels;
  return shape;
}

std::vector<Operator> small_network_cases(const Dims& shape) {
  // The references are slow, and these kernels treat each channel alike.
  const Dims few = with_channels(shape, std::min<std::int64_t>(shape[1], 17));
  const Dims colours = with_channels(shape, shape[1] % 2 == 0 ? 1 : 3);
  return {convex_upsample_of(with_channels(shape, std::min<std::int64_t>(shape[1], 3)), {2}),
          soft_argmin_of(shape, {}, 2),
          soft_argmin_of(with_channels(few, few[1] + 1), {{{7, 9, 24}}, false, true}),
          volume_lookup_of({shape[0], 2, few[1] + 4, shape[2], shape[3]}, {2, 3}),
          plane_sweep_of(few, 2, 2, {.deterministic = true}),
          plane_sweep_of(few, 1, 2, {SweepReduction::multiply, 1, true}, true),
          concat_volume_of(few, {-1, 2}),
          census_loss_of(colours, {SsimResult::map, 3})};
}

std::vector<Operator> thin_network_cases(const Dims& shape) {
  return {convex_upsample_of(with_channels(shape, 1), {1}),
          soft_argmin_of(shape, {}),
          volume_lookup_of({shape[0], 1, 2, shape[2], shape[3]}, {1, 0}),
          plane_sweep_of(shape, 1, 1, {SweepReduction::multiply, 1, true}),
          concat_volume_of(shape, {0, 0}),
          census_loss_of(with_channels(shape, 1), {SsimResult::image_means, 1})};
}

Operator bulky_concat_volume() { return concat_volume_of({1, 2, 16, 512}, {0, 31}); }

std::vector<TimedCase> timed_network_cases() {
  std::vector<TimedCase> cases;
  const auto add = [&](const char* name, const Operator& op, double terms) {
    add_both_passes(cases, name, op, {terms});
  };
  add("convex_raft", convex_upsample_of({6, 2, 50, 90}, {8}), 9.0 * 6 * 2 * 400 * 720);
  add("convex_igev", convex_upsample_of({4, 1, 80, 184}, {4}, true), 9.0 * 4 * 320 * 736);
  add("argmin_gwcnet", soft_argmin_of({4, 48, 64, 128}, {{{192, 256, 512}}}),
      3.0 * 4 * 192 * 256 * 512);
  add("argmin_plain", soft_argmin_of({24, 48, 80, 184}, {}), 24.0 * 48 * 80 * 184);
  add("volume_igev", volume_lookup_of({4, 8, 48, 80, 184}, {}), 4.0 * 8 * 36 * 80 * 184);
  add("volume_foundation", volume_lookup_of({2, 28, 48, 80, 184}, {}), 2.0 * 28 * 36 * 80 * 184);
  add("sweep_mvsnet", plane_sweep_of({1, 32, 128, 160}, 2, 192, {}),
      5.0 * 32 * 128 * 160 * 2 * 192);
  add("sweep_manydepth", plane_sweep_of({12, 64, 48, 160}, 1, 96, {SweepReduction::subtract}),
      6.0 * 12 * 64 * 48 * 160 * 96);
  add("sweep_multiply", plane_sweep_of({8, 128, 60, 80}, 1, 64, {SweepReduction::multiply}),
      5.0 * 8 * 128 * 60 * 80 * 64);
  add("concat_psmnet", concat_volume_of({4, 32, 64, 128}, {0, 47}), 0);
  add("census", census_loss_of({4, 3, 384, 832}, {}), 8.0 * 49 * 4 * 384 * 832);
  return cases;
}

}  // namespace

Operator convex_upsample_of(const Dims& shape, const ConvexUpsampleOptions& options, bool is_fine) {
  const Dims fine = convex_upsample_shape(shape, options);
  return {
      concat("convex_upsample ", to_string(shape), " by ", options.factor, is_fine ? " fine" : ""),
      {{"values", shape},
       {"mask", is_fine ? with_channels(fine, 9)
                        : with_channels(shape, 9L * options.factor * options.factor)}},
      fine,
      [=](auto& context, auto& in, auto& out) {
        convex_upsample(context, in[0], in[1], out, options);
      },
      [=](auto& context, auto& in, auto& grad_out, auto& grad) {
        convex_upsample_backward(context, in[0], in[1], grad_out, grad[0], grad[1], options);
      },
      [=](auto& in, auto& grad_out) { return reference::convex_upsample(in, grad_out, options); }};
}

Operator soft_argmin_of(const Dims& shape, const SoftArgminOptions& options, int values_rank) {
  const Dims out_shape = soft_argmin_shape(shape, options);
  const std::int64_t depth = options.size ? (*options.size)[0] : shape[1];
  std::vector<OperatorInput> inputs{{"cost", shape}};
  if (values_rank > 0) {
    const Dims values = values_rank == 1   ? Dims{depth}
                        : values_rank == 2 ? Dims{shape[0], depth}
                                           : with_channels(out_shape, depth);
    inputs.push_back(
        positions("values", values, [](const Dims& /*at*/, double noise) { return 20 * noise; }));
  }
  return {concat("soft_argmin ", to_string(shape), " to ", depth, " ", to_string(out_shape),
                 options.align_corners ? " aligned" : "", " values ", values_rank),
          inputs,
          out_shape,
          [=](auto& context, auto& in, auto& out) {
            soft_argmin(context, in[0], optional_input(in, 1), out, options);
          },
          [=](auto& context, auto& in, auto& grad_out, auto& grad) {
            soft_argmin_backward(context, in[0], optional_input(in, 1), grad_out, grad[0], options);
          },
          [=](auto& in, auto& grad_out) { return reference::soft_argmin(in, grad_out, options); }};
}

Operator volume_lookup_of(const Dims& shape, const VolumeLookupOptions& options) {
  const auto position_at = [depth = static_cast<double>(shape[2])](const Dims& at, double noise) {
    return depth * (0.5 + 0.55 * std::sin(static_cast<double>(at[2] + at[3] - 7) / 20)) + noise;
  };
  return {
      concat("volume_lookup ", to_string(shape), " levels ", options.levels, " radius ",
             options.radius),
      {{"volume", shape}, positions("position", {shape[0], 1, shape[3], shape[4]}, position_at)},
      volume_lookup_shape(shape, options),
      [=](auto& context, auto& in, auto& out) {
        volume_lookup(context, in[0], in[1], out, options);
      },
      [=](auto& context, auto& in, auto& grad_out, auto& grad) {
        volume_lookup_backward(context, in[0], in[1], grad_out, grad[0], options);
      },
      [=](auto& in, auto& grad_out) { return reference::volume_lookup(in, grad_out, options); }};
}

Operator plane_sweep_of(const Dims& shape, int views, int planes, const PlaneSweepOptions& options,
                        bool has_depth_maps) {
  const Dims depths = has_depth_maps ? with_channels(shape, planes) : Dims{shape[0], planes};
  const auto projection_at = [shape](const Dims& at, double noise) {
    const auto side = static_cast<double>(std::max(shape[2], shape[3]));
    if (at[3] == 3) return at[2] == 2 ? 0.05 * noise : std::min(side / 8, 20.0) * noise;
    return (at[2] == at[3] ? 1 : 0) + noise * (at[2] == 2 ? 0.05 / side : 0.5 / side);
  };
  const auto depth_at = [planes](const Dims& at, double noise) {
    return 1 + (4.0 * static_cast<double>(at[1]) + noise / 4) / planes;
  };
  return {concat("plane_sweep ", to_string(shape), " views ", views, " ", name_of(options.reduce),
                 " groups ", options.groups),
          {{"reference", shape},
           {"sources", {shape[0], views, shape[1], shape[2], shape[3]}},
           positions("projections", {shape[0], views, 3, 4}, projection_at),
           positions("depths", depths, depth_at)},
          plane_sweep_shape(shape, depths, options),
          [=](auto& context, auto& in, auto& out) {
            plane_sweep(context, in[0], in[1], in[2], in[3], out, options);
          },
          [=](auto& context, auto& in, auto& grad_out, auto& grad) {
            plane_sweep_backward(context, in[0], in[1], in[2], in[3], grad_out, grad[0], grad[1],
                                 options);
          },
          [=](auto& in, auto& grad_out) { return reference::plane_sweep(in, grad_out, options); }};
}

Operator concat_volume_of(const Dims& shape, const ConcatVolumeOptions& options) {
  return {
      concat("concat_volume ", to_string(shape), " ", options.min_disparity, " to ",
             options.max_disparity),
      {{"left", shape}, {"right", shape}},
      concat_volume_shape(shape, options),
      [=](auto& context, auto& in, auto& out) {
        concat_volume(context, in[0], in[1], out, options);
      },
      [=](auto& context, auto& in, auto& grad_out, auto& grad) {
        concat_volume_backward(context, in[0], in[1], grad_out, grad[0], grad[1], options);
      },
      [=](auto& in, auto& grad_out) { return reference::concat_volume(in, grad_out, options); }};
}

Operator census_loss_of(const Dims& shape, const CensusLossOptions& options, bool has_mask) {
  std::vector<OperatorInput> inputs{{"a", shape, Content::image}, {"b", shape, Content::image}};
  if (has_mask) inputs.push_back({"mask", with_channels(shape, 1), Content::image, false});
  return {concat("census_loss ", to_string(shape), " size ", options.size, " ",
                 name_of(options.result)),
          inputs,
          census_loss_shape(shape, options),
          [=](auto& context, auto& in, auto& out) {
            census_loss(context, in[0], in[1], optional_input(in, 2), out, options);
          },
          [=](auto& context, auto& in, auto& grad_out, auto& grad) {
            census_loss_backward(context, in[0], in[1], optional_input(in, 2), grad_out, grad[0],
                                 grad[1], options);
          },
          [=](auto& in, auto& grad_out) { return reference::census_loss(in, grad_out, options); }};
}

OperatorEntry networks_entry() {
  return {small_network_cases, thin_network_cases, bulky_concat_volume, timed_network_cases};
}

}  // namespace costvol::test
