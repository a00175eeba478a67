#include "tests/ops/cases/warp.h"

#include <cmath>

#include "tests/ops/cases/list.h"
#include "tests/ops/reference_images.h"

namespace costvol::test {
namespace {

Dims field_shape_for(const Dims& image, int planes) {
  return {image[0], planes, image[2], image[3]};
}

std::vector<Operator> small_warps(const Dims& shape) {
  return {warp_of(shape, field_shape_for(shape, 2), {WarpBorder::zero, true}),
          warp_of(shape, field_shape_for(shape, 1), {WarpBorder::edge, true})};
}

std::vector<Operator> thin_warps(const Dims& shape) {
  return {warp_of(shape, field_shape_for(shape, 2), {WarpBorder::zero, true}),
          warp_of(shape, field_shape_for(shape, 1), {WarpBorder::zero, true})};
}

Operator bulky_warp() { return warp_of({1, 16, 64, 512}, {1, 2, 64, 512}, {}); }

// Waves of up to 30 px, and up to `noise` more. apps/bench/grid_sample.py makes the same.
Array wavy_field(const Dims& shape, double noise) {
  Random random(1);
  Array field = zeros(shape);
  for (int layer = 0; layer < shape[0] * shape[1]; ++layer) {
    for (int y = 0; y < shape[2]; ++y) {
      for (int x = 0; x < shape[3]; ++x) {
        field.at<double>(0, layer, y, x) =
            20 * std::sin(y / 90.0 + layer) + 10 * std::cos(x / 70.0) + random.real(-noise, noise);
      }
    }
  }
  return field;
}

void add_warp_calls(std::vector<TimedCase>& cases, const char* name, const Dims& shape,
                    double noise = 0) {
  for (const int planes : {2, 1}) {
    const Dims field = field_shape_for(shape, planes);
    const auto add = [&](const char* call, Pass pass,
                         const WarpOptions& options = {}) -> TimedCase& {
      Operator op = warp_of(shape, field, options);
      op.inputs[1].make_values = [=] { return wavy_field(field, noise); };
      cases.push_back({planes == 2 ? "warp_flow" : "warp_disparity", name, call, op, pass});
      return cases.back();
    };
    add("forward", Pass::forward);
    add("field_gradient", Pass::backward).only_gradient = 1;
    add("both_gradients", Pass::backward);
    add("deterministic", Pass::backward, {.deterministic = true}).is_for_gpu_only = true;
  }
}

std::vector<TimedCase> timed_warps() {
  std::vector<TimedCase> cases;
  add_warp_calls(cases, "hd", {1, 3, 1080, 1920});
  add_warp_calls(cases, "batch", {12, 3, 192, 640});
  add_warp_calls(cases, "features", {8, 64, 96, 128});
  add_warp_calls(cases, "hd_noisy", {1, 3, 1080, 1920}, 2);
  return cases;
}

}  // namespace

Operator warp_of(const Dims& image_shape, const Dims& field_shape, const WarpOptions& options) {
  return {
      concat("warp ", to_string(image_shape), " ", to_string(field_shape), " border ",
             static_cast<int>(options.border), options.deterministic ? " deterministic" : ""),
      {{"image", image_shape}, {"field", field_shape, OperatorInput::Content::shifts}},
      warp_shape(image_shape, field_shape),
      [=](auto& context, auto& in, auto& out) { warp(context, in[0], in[1], out, {}, options); },
      [=](auto& context, auto& in, auto& grad_out, auto& grad) {
        warp_backward(context, in[0], in[1], grad_out, grad[0], grad[1], options);
      },
      [=](auto& in, auto& grad_out) {
        return reference::warp(in[0], in[1], grad_out, options.border);
      }};
}

OperatorEntry warp_entry() { return {small_warps, thin_warps, bulky_warp, timed_warps}; }

}  // namespace costvol::test
