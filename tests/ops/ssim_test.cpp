// SSIM and the photometric loss. The pitfalls that all operators share have their own file.
#include <cmath>

#include "tests/ops/cases/ssim.h"
#include "tests/ops/fixture.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr SsimBorder kSsimBorders[] = {SsimBorder::zero, SsimBorder::reflect, SsimBorder::valid};

SsimOptions random_options(Random& random) {
  SsimOptions options;
  options.result = static_cast<SsimResult>(random.between(0, 2));
  options.border = kSsimBorders[random.between(0, 2)];
  options.window = random.one_in(3) ? SsimWindow::box : SsimWindow::gaussian;
  options.size = 2 * random.between(0, 5) + 1;
  options.sigma = random.real(0.6, 3);
  options.data_range = random.real(1, 2);
  if (random.one_in(4)) options.c1 = 0.002;
  if (random.one_in(4)) options.c2 = 0.01;
  return options;
}

Dims random_shape(const SsimOptions& options, Random& random) {
  const int least = options.border == SsimBorder::valid ? options.size : 1;
  return {random.between(1, 3), random.between(1, 4),
          least + random.between(0, random.pick({3, 25})),
          least + random.between(0, random.pick({3, 40, 140}))};
}

class Ssim : public OperatorTest {};
COSTVOL_RUN_ON(Ssim, all_backends());

TEST_P(Ssim, WithRandomOptions) {
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    const SsimOptions options = random_options(random);
    expect_reference(ssim_of(random_shape(options, random), options), random);
  }
}

TEST_P(Ssim, PhotometricLossWithRandomOptions) {
  Random random(2);
  for (int trial = 0; trial < 150; ++trial) {
    const PhotometricOptions options{random_options(random), random.real(0.2, 1),
                                     random.real(0, 1)};
    const Dims shape = random_shape(options.ssim, random);
    const bool has_mask = options.ssim.result != SsimResult::map && !random.one_in(3);
    const Array mask = has_mask ? random_mask(shape, options.ssim, random) : Array();
    expect_reference(photometric_loss_of(shape, mask, options), random);
  }
}

TEST_P(Ssim, OneCallGivesAMeanAndItsGradients) {
  constexpr double kGradOut = 512;
  Random random(3);
  for (int trial = 0; trial < 60; ++trial) {
    SsimOptions options = random_options(random);
    options.result = random.one_in(2) ? SsimResult::mean : SsimResult::image_means;
    const Dims shape = random_shape(options, random);
    const bool is_loss = !random.one_in(3);
    const bool has_mask = random.one_in(2);
    Operator op =
        is_loss ? photometric_loss_of(
                      shape, has_mask ? random_mask(shape, options, random) : Array(), {options})
                : ssim_of(shape, options);
    View mean;
    op.forward = [&](auto&, auto&, const View& out) { mean = out; };
    op.backward = [&](auto& on, auto& in, auto&, auto& gradients) {
      op.with_gradients(on, in, mean, gradients, kGradOut);
    };
    Inputs inputs(op, kFloatTypes[trial % 4], trial);
    inputs.grad_out = filled(op.out_shape, kGradOut);
    expect_reference(op, inputs, random);
  }
}

TEST_P(Ssim, IsExactlyOneForEqualImagesAndNeverAbove) {
  const Dims shape{1, 2, 14, 37};
  for (const double range : {1.0, 255.0}) {
    for (const SsimBorder border : kSsimBorders) {
      for (const DType dtype : kFloatTypes) {
        const Operator op = ssim_of(shape, {.border = border, .data_range = range});
        SCOPED_TRACE(op.description + " " + to_string(dtype));
        Inputs inputs(op, dtype);
        for (double& value : values_of(inputs[0])) value *= range;
        for (const Array& image :
             {Array(inputs[0]), zeros(shape), filled(shape, range), filled(shape, 0.7 * range)}) {
          inputs[0] = inputs[1] = image;
          expect_same(run(op, inputs), {filled(op.out_shape, 1), {zeros(shape), zeros(shape)}});
          const Operator mean = ssim_of(shape, {.result = SsimResult::mean, .border = border});
          Inputs for_mean = inputs;
          for_mean.grad_out = filled({1}, 1);
          EXPECT_TRUE(same_values(run(mean, for_mean).out, filled({1}, 1)));
        }
        for (const double other : {0.0, 0.7 * (1 + 2e-7), 0.71, 1.0, -0.7}) {
          inputs[1] = filled(shape, other * range);
          const Results results = run(op, inputs);
          EXPECT_THAT(elements_of<double>(results.out), Each(testing::Le(1)));
          EXPECT_THAT(elements_of<double>(results.gradients[0]), Each(testing::DoubleNear(0, 1e3)));
          EXPECT_THAT(elements_of<double>(results.gradients[1]), Each(testing::DoubleNear(0, 1e3)));
        }
      }
    }
  }
}

TEST_P(Ssim, AMaskHidesNaNAndMayBeEmpty) {
  const Dims shape{2, 3, 9, 20};
  const Array mask = zeros({2, 1, 9, 20});
  mask.at<double>(1, 0, 4, 17) = 1;
  const Operator op = photometric_loss_of(shape, mask, {{SsimResult::image_means}});
  Inputs inputs(op, DType::float32);
  const Results clean = run(op, inputs);
  expect_close(clean, op.reference(inputs.values, inputs.grad_out), inputs.dtype);
  EXPECT_EQ(values_of(clean.out)[0], 0);
  inputs[0].at<double>(1, 0, 4, 11) = kNaN;
  EXPECT_TRUE(same_values(run(op, inputs).out, clean.out));
}

TEST_P(Ssim, TheMeanOfAnEmptyBatchIsZero) {
  const Operator op = ssim_of({0, 3, 8, 8}, {SsimResult::mean});
  EXPECT_TRUE(same_values(run(op, Inputs(op, DType::float32)).out, zeros({1})));
}

// These have several tiles along each axis.
class LargeSsim : public OperatorTest {};
COSTVOL_RUN_ON(LargeSsim, both_devices());

TEST_P(LargeSsim, WithEachBorder) {
  Random random(4);
  const Dims shape{1, 2, 125, 259};
  for (const SsimBorder border : kSsimBorders) {
    const SsimOptions mean{SsimResult::mean, border};
    expect_reference(ssim_of(shape, {SsimResult::map, border}));
    expect_reference(photometric_loss_of(shape, random_mask(shape, mean, random), {mean}));
    expect_reference(
        photometric_loss_of(shape, {}, {{SsimResult::map, border, SsimWindow::box, 3}}));
  }
  // So many planes that a GPU gives each block a long segment.
  expect_reference(
      photometric_loss_of({600, 2, 110, 1}, {}, {{.result = SsimResult::map, .size = 5}}));
}

TEST_P(LargeSsim, KeepsItsAccuracyOnBrightSmoothImages) {
  const Dims shape{1, 1, 120, 300};
  for (const double range : {1.0, 255.0}) {
    for (const SsimResult result : {SsimResult::map, SsimResult::mean}) {
      const Operator op = ssim_of(shape, {.result = result, .data_range = range});
      Inputs inputs(op, DType::float32);
      for (int y = 0; y < shape[2]; ++y) {
        for (int x = 0; x < shape[3]; ++x) {
          const double shade = 0.9 + 0.1 * texture(x, y, 0, 40) / 255;
          inputs[0].at<double>(0, 0, y, x) = static_cast<float>(range * shade);
          inputs[1].at<double>(0, 0, y, x) =
              static_cast<float>(range * (shade - 0.1 * texture(x, y, 1) / 255));
        }
      }
      expect_close(run(op, inputs), op.reference(inputs.values, inputs.grad_out), inputs.dtype);
    }
  }
}

TEST_P(LargeSsim, MeansRepeatTheirBitsWithAnyThreads) {
  Random random(5);
  const Dims shape{2, 3, 250, 600};
  const Operator op = photometric_loss_of(shape, random_mask(shape, {}, random), {});
  const Inputs inputs(op, DType::float64);
  const Results first = run(op, inputs);
  for (const int threads : {1, 7}) {
    if (!context.device().is_cuda()) context = Context::cpu(threads);
    expect_same(run(op, inputs), first);
  }
}

TEST_P(LargeSsim, TakesNoMemoryThatGrowsLikeTheImage) {
  struct Stingy final : Allocator {
    explicit Stingy(Context owner) : context(std::move(owner)) {}
    std::shared_ptr<void> allocate(Device device, std::int64_t bytes, CudaStream stream) override {
      EXPECT_LT(bytes, 2 << 20);
      return context.allocator().allocate(device, bytes, stream);
    }
    Context context;
  };
  const Dims shape{1, 1, 1200, 2000};
  const Placed a(context, filled(shape, 0.5), DType::float32);
  const Placed b(context, filled(shape, 0.25), DType::float32);
  const Placed loss(context, poisoned({1}), DType::float32);
  const Placed gradient(context, poisoned(shape), DType::float32);
  photometric_loss_with_gradients(context.with_allocator(std::make_shared<Stingy>(context)), a, b,
                                  a, loss, {}, gradient, {.ssim_weight = 0, .l1_weight = 1});
  EXPECT_TRUE(same_values(loss.values(), filled({1}, 0.25)));
  EXPECT_TRUE(is_close(gradient.values(), filled(shape, -1 / 24e5), DType::float32));
}

TEST(SsimErrors, NameTheOption) {
  const auto with = [](const SsimOptions& options) {
    return error_from([&] { ssim_shape({1, 3, 10, 40}, options); });
  };
  EXPECT_EQ(with({.size = 4}), "ssim: size is 4; it must be odd, from 1 to 11");
  EXPECT_THAT(with({.size = 13}), HasSubstr("size is 13"));
  EXPECT_THAT(with({.size = -1}), HasSubstr("size is -1"));
  EXPECT_THAT(with({.sigma = 0}), HasSubstr("sigma is 0"));
  EXPECT_THAT(with({.data_range = kNaN}), HasSubstr("data_range is nan"));
  EXPECT_THAT(with({.c2 = 0}), HasSubstr("c2 is 0"));
  EXPECT_THAT(with({.border = static_cast<SsimBorder>(3)}), HasSubstr("border is 3"));
  EXPECT_THAT(with({.border = SsimBorder::valid}),
              HasSubstr("(1, 3, 10, 40); with the valid border it must be at least 11x11"));
  EXPECT_THAT(error_from([] {
                photometric_loss_shape({1, 3, 8, 8}, {.l1_weight = HUGE_VAL});
              }),
              HasSubstr("photometric_loss: l1_weight is inf"));
}

TEST(SsimErrors, NameTheView) {
  const Context context = Context::cpu(1);
  const Array image(DType::float32, {1, 3, 12, 12});
  const Array gradient(DType::float32, image.shape());
  const Array mask(DType::float32, {1, 1, 12, 12});
  const Array mean(DType::float32, {1});
  const auto loss = [&](const ConstView& weights, const View& out, const SsimOptions& options) {
    return error_from([&] { photometric_loss(context, image, image, weights, out, {options}); });
  };
  EXPECT_THAT(loss(mask, mean, {SsimResult::mean, SsimBorder::valid}),
              HasSubstr("mask has shape (1, 1, 12, 12); it must be (1, 1, 2, 2)"));
  EXPECT_THAT(loss(Array(DType::uint8, mask.shape()), mean, {SsimResult::mean}),
              HasSubstr("mask is uint8"));
  EXPECT_THAT(loss(mask, mask, {}), HasSubstr("a mask only weighs a mean"));
  const auto both = [&](const View& out, const SsimOptions& options) {
    return error_from(
        [&] { ssim_with_gradients(context, image, image, out, gradient, {}, options); });
  };
  EXPECT_THAT(both(mean, {}), HasSubstr("result is map"));
  EXPECT_THAT(both(View(static_cast<float*>(gradient.data()), {1}), {SsimResult::mean}),
              HasSubstr("grad_a overlaps out"));
}

}  // namespace
}  // namespace costvol::test
