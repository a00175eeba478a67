// The warp. The pitfalls that all operators share have their own file.
#include <cmath>

#include "tests/ops/cases/warp.h"
#include "tests/ops/fixture.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t kImage = 0;
constexpr std::size_t kField = 1;
constexpr WarpBorder kWarpBorders[] = {WarpBorder::zero, WarpBorder::edge};

class Warp : public OperatorTest {
 protected:
  // A steady shift with `noise` pixels around it, in whole multiples of `step`.
  static Inputs shifted_inputs(const Operator& op, DType dtype, double noise, double step,
                               Random& random) {
    Inputs inputs(op, dtype, random.between(0, 1000));
    const double steady = random.real(-3, 3);
    for (double& shift : values_of(inputs[kField])) {
      shift = static_cast<float>(std::round((steady + random.real(-noise, noise)) / step) * step);
    }
    return inputs;
  }

  Array inside_of(const Array& field, const Dims& image_shape, DType dtype,
                  WarpBorder border) const {
    const Dims shape = warp_shape(image_shape, field.shape());
    const Placed image(context, zeros(image_shape), dtype);
    const Placed shifts(context, field, dtype == DType::float64 ? dtype : DType::float32);
    const Placed out(context, poisoned(shape), dtype);
    const Placed inside(context, poisoned({shape[0], 1, shape[2], shape[3]}), dtype,
                        Layout::sliced);
    warp(context, image, shifts, out, inside, {border});
    return inside.values();
  }
};
COSTVOL_RUN_ON(Warp, all_backends());

TEST_P(Warp, WithRandomShapes) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Dims field{random.between(1, 2), random.between(1, 2),
                     random.between(1, random.pick({3, 20})),
                     random.between(1, random.pick({3, 70}))};
    Dims image{field[0], random.between(1, random.pick({4, 40})), field[2], field[3]};
    if (random.one_in(3))
      image = {image[0], image[1], random.between(1, 20), random.between(1, 70)};
    const Operator op =
        warp_of(image, field, {kWarpBorders[random.between(0, 1)], random.one_in(2)});
    const DType dtype = kFloatTypes[random.between(0, 3)];
    expect_reference(
        op,
        shifted_inputs(op, dtype, random.pick({0.1, 2.0, 30.0}), random.pick({1e-9, 0.5}), random),
        random);
  }
}

TEST_P(Warp, KeepsItsAccuracyInWideAndTallImages) {
  Random random(2);
  for (const Dims& shape : {Dims{1, 2, 3, 9000}, Dims{1, 2, 3000, 3}, Dims{1, 2, 140, 530}}) {
    const Operator op = warp_of(shape, shape, {});
    expect_reference(op, shifted_inputs(op, DType::float32, 1, 1e-9, random), random);
  }
}

// The CPU takes several narrow rows at once, and sums the image's gradient in bands of rows.
TEST_P(Warp, WorksInTallImagesOfManyWidths) {
  Random random(6);
  for (const int width : {1, 5, 31, 100, 171, 256, 257, 512, 513}) {
    for (const int planes : {1, 2}) {
      const int height = 70 + 1200 / width;
      const Operator op =
          warp_of({1, random.between(1, 5), height, width}, {1, planes, height, width}, {});
      expect_reference(op, shifted_inputs(op, kFloatTypes[random.between(0, 3)], 4, 1e-9, random),
                       random);
    }
  }
}

TEST_P(Warp, MarksTheSamplesBetweenTheOutermostCentres) {
  Random random(3);
  const Dims image{2, 20, 7, 30};
  for (const DType dtype : kFloatTypes) {
    for (const int planes : {1, 2}) {
      const Array field =
          shifted_inputs(warp_of(image, {2, planes, 9, 33}, {}), dtype, 4, 0.5, random)[kField];
      const Array expected = zeros({2, 1, 9, 33});
      std::int64_t index = 0;
      for (double& is_inside : values_of(expected)) {
        const Dims at = indices_of(index++, expected.shape());
        const auto shift = [&](int axis) { return field.at<double>(at[0], axis, at[2], at[3]); };
        const double x = static_cast<double>(at[3]) + (planes == 2 ? shift(0) : -shift(0));
        const double y = static_cast<double>(at[2]) + (planes == 2 ? shift(1) : 0);
        is_inside = x >= 0 && x <= 29 && y >= 0 && y <= 6 ? 1 : 0;
      }
      for (const WarpBorder border : kWarpBorders)
        EXPECT_TRUE(same_values(inside_of(field, image, dtype, border), expected));
    }
  }
}

TEST_P(Warp, WildShiftsPointOutside) {
  Random random(4);
  const Dims image{1, 3, 2, 9};
  for (const int planes : {1, 2}) {
    for (const WarpBorder border : kWarpBorders) {
      for (const DType dtype : kFloatTypes) {
        const Operator op = warp_of(image, {1, planes, 2, 9}, {border});
        Inputs inputs(op, dtype);
        int x = 0;
        for (const double wild :
             {kNaN, HUGE_VAL, -HUGE_VAL, 0x1p100, -0x1p100, -0x1p31, 0x1p31, 0x1p28, -0x1p28}) {
          inputs[kField].at<double>(0, 0, 0, x) = wild;
          inputs[kField].at<double>(0, planes - 1, 1, x++) = wild;
        }
        expect_reference(op, inputs, random);
        EXPECT_TRUE(
            same_values(inside_of(inputs[kField], image, dtype, border), zeros({1, 1, 2, 9})));
      }
    }
  }
}

TEST_P(Warp, NoShiftCopiesTheImageAndItsNaN) {
  const Dims shape{1, 2, 5, 40};
  for (const bool deterministic : {false, true}) {
    const Operator op = warp_of(shape, shape, {WarpBorder::zero, deterministic});
    Inputs inputs(op, DType::float16);
    inputs[kField] = zeros(shape);
    inputs[kImage].at<double>(0, 1, 2, 20) = kNaN;
    inputs.grad_out.at<double>(0, 0, 3, 7) = kNaN;
    const Results results = run(op, inputs);
    EXPECT_TRUE(same_values(results.out, inputs[kImage]));
    EXPECT_TRUE(same_values(results.gradients[kImage], inputs.grad_out));
  }
}

TEST_P(Warp, TheDeterministicGradientRepeatsWhereAllPixelsMeet) {
  Random random(5);
  const Dims shape{1, 2, 150, 200};
  const Operator op = warp_of(shape, shape, {WarpBorder::edge, true});
  for (const double scale : {0x1p-100, 1.0, 0x1p100}) {
    Inputs inputs = shifted_inputs(op, DType::float32, 1000, 1e-9, random);
    for (double& value : values_of(inputs.grad_out)) value = std::abs(value) * scale;
    const Results first = run(op, inputs);
    expect_close(first, op.reference(inputs.values, inputs.grad_out), inputs.dtype);
    if (!context.device().is_cuda()) context = Context::cpu(random.between(1, 7));
    expect_same(run(op, inputs), first);
  }
}

TEST(WarpErrors, NameTheArgument) {
  const Context context = Context::cpu(1);
  const Array image(DType::float16, {2, 3, 4, 5});
  const Array field(DType::float32, {2, 2, 4, 5});
  const Array out(DType::float16, image.shape());
  const auto forward = [&](const ConstView& from, const ConstView& shifts, const View& to,
                           const View& inside) {
    return error_from([&] { warp(context, from, shifts, to, inside); });
  };
  EXPECT_THAT(forward({}, field, out, {}), HasSubstr("warp: image is missing"));
  EXPECT_THAT(forward(image, {}, out, {}), HasSubstr("field is missing"));
  EXPECT_THAT(forward(image, image, out, {}),
              HasSubstr("field is float16; it must be float32, as image is float16"));
  EXPECT_THAT(forward(image, Array(DType::float32, {2, 4, 5, 2}), out, {}),
              HasSubstr("it must be a flow (2, 2, H, W) or a disparity (2, 1, H, W)"));
  EXPECT_THAT(forward(image, field.slice(0, 0, 1), out, {}), HasSubstr("field has shape (1, "));
  EXPECT_THAT(forward(image, field, out.slice(3, 0, 4), {}), HasSubstr("out has shape"));
  EXPECT_THAT(forward(image, field, Array(DType::float32, out.shape()), {}),
              HasSubstr("out is float32"));
  EXPECT_THAT(forward(image, field, image, {}), HasSubstr("out overlaps image"));
  EXPECT_THAT(forward(image, field, out, out), HasSubstr("inside has shape"));
  EXPECT_THAT(forward(image, field, out, out.slice(1, 0, 1)), HasSubstr("inside overlaps out"));
  EXPECT_THAT(
      error_from([&] { warp(context, image, field, out, {}, {static_cast<WarpBorder>(2)}); }),
      HasSubstr("border is 2"));
  EXPECT_THAT(error_from([&] { warp_backward(context, image, field, out, {}, field); }),
              HasSubstr("grad_field overlaps field"));
  EXPECT_THAT(error_from([&] { warp_backward(context, image, field, out, out, {}); }),
              HasSubstr("grad_image overlaps grad_out"));
}

}  // namespace
}  // namespace costvol::test
