#include "tests/ops/cases/ssim.h"

#include "tests/ops/cases/list.h"
#include "tests/ops/reference_images.h"

namespace costvol::test {
namespace {

std::string describe_ssim(const SsimOptions& options) {
  return concat(" result ", static_cast<int>(options.result), " border ",
                static_cast<int>(options.border),
                options.window == SsimWindow::box ? " box " : " gaussian ", options.size);
}

std::vector<OperatorInput> two_images(const Dims& shape) {
  return {{"a", shape, OperatorInput::Content::image}, {"b", shape, OperatorInput::Content::image}};
}

Dims mask_shape_for(const Dims& shape, SsimOptions options) {
  options.result = SsimResult::map;
  return photometric_loss_shape(shape, {options});
}

Operator loss_of(const Dims& shape, bool is_masked, const PhotometricOptions& options) {
  std::vector<OperatorInput> inputs = two_images(shape);
  if (is_masked) {
    inputs.push_back({.name = "mask",
                      .shape = mask_shape_for(shape, options.ssim),
                      .content = OperatorInput::Content::image,
                      .has_gradient = false});
  }
  const auto mask = [=]<class T>(const std::vector<T>& in) { return is_masked ? in[2] : T(); };
  return {concat("photometric_loss ", to_string(shape), describe_ssim(options.ssim),
                 is_masked ? " masked" : ""),
          inputs,
          photometric_loss_shape(shape, options),
          [=](auto& context, auto& in, auto& out) {
            photometric_loss(context, in[0], in[1], mask(in), out, options);
          },
          [=](auto& context, auto& in, auto& grad_out, auto& grad) {
            photometric_loss_backward(context, in[0], in[1], mask(in), grad_out, grad[0], grad[1],
                                      options);
          },
          [=](auto& in, auto& grad_out) {
            return reference::photometric_loss(in[0], in[1], mask(in), grad_out, options);
          },
          [=](auto& context, auto& in, auto& out, auto& grad, double grad_out) {
            photometric_loss_with_gradients(context, in[0], in[1], mask(in), out, grad[0], grad[1],
                                            options, grad_out);
          }};
}

std::vector<Operator> small_ssims(const Dims& shape) {
  Random random(static_cast<int>(shape[1]));
  return {
      ssim_of(shape, {.size = 5}),
      ssim_of(shape, {SsimResult::image_means, SsimBorder::valid, SsimWindow::box, 3, 0, 8}),
      photometric_loss_of(shape, {}, {{SsimResult::map, SsimBorder::reflect, SsimWindow::box, 3}}),
      photometric_loss_of(shape, random_mask(shape, {}, random), {{SsimResult::image_means}})};
}

std::vector<Operator> thin_ssims(const Dims& shape) {
  Random random(1);
  return {ssim_of(shape, {.size = 3}),
          photometric_loss_of(shape, {}, {{.result = SsimResult::map, .size = 3}}),
          photometric_loss_of(shape, random_mask(shape, {}, random),
                              {{.result = SsimResult::image_means, .size = 3}})};
}

Operator bulky_ssim() { return ssim_of({1, 16, 64, 512}, {.size = 3}); }

void add_ssim_calls(std::vector<TimedCase>& cases, const char* name, const Dims& shape,
                    SsimOptions options = {}, StridesFor strides = dense_strides) {
  struct Call {
    const char* name;
    SsimResult result;
    Pass pass;
  };
  for (const Call& call : {Call{"map", SsimResult::map, Pass::forward},
                           {"mean", SsimResult::mean, Pass::forward},
                           {"mean_with_gradient", SsimResult::mean, Pass::with_gradients},
                           {"mean_then_gradient", SsimResult::mean, Pass::forward_then_backward},
                           {"map_backward", SsimResult::map, Pass::backward}}) {
    options.result = call.result;
    const bool is_map = call.result == SsimResult::map;
    const auto add = [&](const char* family, const Operator& op, const Yardstick& yardstick) {
      cases.push_back({.family = family,
                       .name = name,
                       .call = call.name,
                       .op = op,
                       .pass = call.pass,
                       .yardstick = yardstick,
                       .only_gradient = 0,
                       .input_strides = strides,
                       .out_strides = is_map ? strides : dense_strides});
    };
    const RivalOperator plain{"ssim", ssim_of(shape, options)};
    const bool has_peer =
        call.pass == Pass::forward && shape[0] == 1 && options.size == SsimOptions::kMaxSize;
    add("ssim", plain.op, has_peer ? OpenCvSsim() : Yardstick());
    add("loss", loss_of(shape, false, {options}), plain);
    if (!is_map) add("masked_loss", loss_of(shape, true, {options}), plain);
  }
}

std::vector<TimedCase> timed_ssims() {
  std::vector<TimedCase> cases;
  add_ssim_calls(cases, "large", {5, 5, 1080, 1920});
  add_ssim_calls(cases, "hd", {1, 3, 1080, 1920});
  add_ssim_calls(cases, "batch", {12, 3, 192, 640});
  // Neighbours of those, which show that no shape is special.
  add_ssim_calls(cases, "hd_channels_last", {1, 3, 1080, 1920}, {}, channels_last_strides);
  add_ssim_calls(cases, "odd", {4, 3, 375, 1243});
  add_ssim_calls(cases, "batch_box3", {12, 3, 192, 640},
                 {SsimResult::map, SsimBorder::reflect, SsimWindow::box, 3});
  return cases;
}

}  // namespace

Operator ssim_of(const Dims& shape, const SsimOptions& options) {
  return {
      concat("ssim ", to_string(shape), describe_ssim(options)),
      two_images(shape),
      ssim_shape(shape, options),
      [=](auto& context, auto& in, auto& out) { ssim(context, in[0], in[1], out, options); },
      [=](auto& context, auto& in, auto& grad_out, auto& grad) {
        ssim_backward(context, in[0], in[1], grad_out, grad[0], grad[1], options);
      },
      [=](auto& in, auto& grad_out) { return reference::ssim(in[0], in[1], grad_out, options); },
      [=](auto& context, auto& in, auto& out, auto& grad, double grad_out) {
        ssim_with_gradients(context, in[0], in[1], out, grad[0], grad[1], options, grad_out);
      }};
}

Operator photometric_loss_of(const Dims& shape, const Array& mask,
                             const PhotometricOptions& options) {
  Operator op = loss_of(shape, static_cast<bool>(mask), options);
  if (mask) op.inputs.back().make_values = [=] { return mask; };
  return op;
}

Array random_mask(const Dims& shape, SsimOptions options, Random& random) {
  Array mask = zeros(mask_shape_for(shape, options));
  for (double& weight : values_of(mask)) weight = random.between(0, 4) / 4.0;
  return mask;
}

OperatorEntry ssim_entry() { return {small_ssims, thin_ssims, bulky_ssim, timed_ssims}; }

}  // namespace costvol::test
