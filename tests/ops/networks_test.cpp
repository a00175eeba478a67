// The operators around a network's cost volume, with random shapes, options, types and layouts.
#include "tests/ops/cases/networks.h"

#include "tests/ops/fixture.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

class NetworkOperators : public OperatorTest {
 protected:
  template <class Make>
  void expect_references(const Make& make) {
    for (int round = 0; round < 16; ++round) {
      // Widths on both sides of one and of two runs of lanes.
      const Dims shape{random.between(1, 2), random.between(1, 3), random.between(1, 4),
                       random.pick({1, 5, 32, 37, 70})};
      expect_reference(make(shape), random);
    }
  }

  Random random{11};
};
COSTVOL_RUN_ON(NetworkOperators, all_backends());

TEST_P(NetworkOperators, ConvexUpsamplingTakesBothMasks) {
  expect_references([&](const Dims& shape) {
    const ConvexUpsampleOptions options{random.between(1, 4),
                                        random.pick<std::optional<double>>({{}, -0.5})};
    return convex_upsample_of(shape, options, random.one_in(2));
  });
}

TEST_P(NetworkOperators, SoftArgminResizesEitherWay) {
  expect_references([&](Dims shape) {
    shape[1] += 2;
    SoftArgminOptions options{{}, random.one_in(2), random.one_in(2)};
    if (!random.one_in(4))
      options.size = {{random.between(2, 9), random.between(1, 7), random.between(1, 90)}};
    return soft_argmin_of(shape, options, random.pick({0, 1, 2, 4}));
  });
}

TEST_P(NetworkOperators, SoftArgminEnlargesDeepVolumes) {
  for (const bool aligns : {false, true}) {
    expect_reference(soft_argmin_of({2, 19, 3, 35}, {{{76, 12, 140}}, aligns}), random);
    expect_reference(soft_argmin_of({1, 17, 2, 3}, {{{40, 19, 28}}, aligns}, 4), random);
  }
}

TEST_P(NetworkOperators, SoftArgminTakesHugeAndInfiniteCosts) {
  const Operator op = soft_argmin_of({1, 5, 2, 40}, {});
  Inputs inputs(op, DType::float32);
  for (double& cost : values_of(inputs[0])) cost = 4096 + std::round(16 * cost);
  for (int x = 0; x < 40; ++x) inputs[0].at<double>(0, x % 5, 1, x) = HUGE_VAL;
  expect_reference(op, inputs, random);
}

TEST_P(NetworkOperators, SoftArgminEnlargesVolumesWithMaskedLayers) {
  const Operator op = soft_argmin_of({1, 6, 2, 3}, {{{24, 5, 9}}});
  Inputs inputs(op, DType::float32);
  for (int i = 0; i < 12; ++i) inputs[0].at<double>(0, i / 6 * 3, i % 2, i % 3) = 0x1p100;
  expect_reference(op, inputs, random);
}

TEST_P(NetworkOperators, VolumeLookupPoolsOddDepths) {
  expect_references([&](const Dims& shape) {
    return volume_lookup_of({shape[0], shape[1], random.between(8, 29), shape[2], shape[3]},
                            {random.between(1, 4), random.between(0, 4)});
  });
}

TEST_P(NetworkOperators, WildPositionsAndDepthsLieOutside) {
  for (const Operator& op :
       {volume_lookup_of({1, 2, 9, 1, 9}, {3, 2}), plane_sweep_of({1, 2, 1, 9}, 2, 1, {}, true),
        plane_sweep_of({1, 8, 1, 9}, 2, 1, {}, true)}) {
    Inputs inputs(op, DType::float32);
    std::ranges::copy(std::array{kNaN, HUGE_VAL, -HUGE_VAL, -0x1p100, -0x1p31, 0.0, -1.0},
                      values_of(inputs.values.back()).begin());
    expect_reference(op, inputs, random);
  }
}

TEST_P(NetworkOperators, VolumeLookupsCanShareOneGradient) {
  const Operator op = volume_lookup_of({1, 2, 30, 3, 37}, {2, 2, true});
  const Inputs inputs(op, DType::float32);
  const PlacedCall call(context, op, inputs);
  const Placed sum(context, filled(op.inputs[0].shape, 1), DType::float32);
  for (int i = 0; i < 2; ++i) op.backward(context, call.inputs, call.grad_out, {sum, {}});
  const Array expected = op.reference(inputs.values, inputs.grad_out).gradients[0];
  for (double& value : values_of(expected)) value = 1 + 2 * value;
  EXPECT_TRUE(is_close(sum.values(), expected, DType::float32));
}

TEST_P(NetworkOperators, PlaneSweepReducesEachWay) {
  expect_references([&](Dims shape) {
    const auto reduce = static_cast<SweepReduction>(random.between(0, 2));
    const int groups = reduce == SweepReduction::variance ? 1 : static_cast<int>(shape[1]);
    shape[1] *= random.between(1, 4);
    return plane_sweep_of(shape, random.between(1, 3), random.between(1, 3),
                          {reduce, groups, random.one_in(2)}, random.one_in(2));
  });
}

// Whole, part and several slices of a GPU's lanes, and more than one stretch of planes.
TEST_P(NetworkOperators, PlaneSweepTakesManyChannelsAndPlanes) {
  for (const auto reduce :
       {SweepReduction::variance, SweepReduction::multiply, SweepReduction::subtract}) {
    for (const auto [channels, groups] :
         {std::array{9, 9}, {15, 3}, {26, 2}, {40, 1}, {96, 1}, {256, 2}}) {
      const PlaneSweepOptions options{reduce, reduce == SweepReduction::variance ? 1 : groups};
      const Dims shape{random.between(1, 2), channels, 3, channels < 20 ? 23 : 6};
      expect_reference(plane_sweep_of(shape, random.between(1, 3), channels < 20 ? 35 : 10, options,
                                      random.one_in(2)),
                       random);
    }
  }
}

TEST_P(NetworkOperators, ConcatVolumeTakesAnyRange) {
  expect_references([&](const Dims& shape) {
    const int lowest = random.between(-6, 0);
    return concat_volume_of(shape, {lowest, random.between(0, 40), random.one_in(2)});
  });
}

TEST_P(NetworkOperators, CensusLossGivesEachResult) {
  expect_references([&](Dims shape) {
    shape[1] = random.pick({1, 3});
    // A few pixels can have a loss so near 0 that float32 has no five digits of it.
    shape[2] += 4;
    shape[3] += 8;
    const auto result = static_cast<SsimResult>(random.between(0, 2));
    return census_loss_of(shape, {result, random.pick({3, 7})},
                          result != SsimResult::map && random.one_in(2));
  });
}

TEST_P(NetworkOperators, CensusLossTakesLargePatchesAndImages) {
  for (const auto result : {SsimResult::map, SsimResult::image_means}) {
    expect_reference(census_loss_of({2, 3, 140, 34}, {result, 9}, result != SsimResult::map),
                     random);
    expect_reference(census_loss_of({1, 1, 18, 9}, {result, 25}), random);
  }
}

TEST_P(NetworkOperators, CensusLossIgnoresNaNsFarInsideTheMask) {
  const Operator op = census_loss_of({1, 1, 4, 40}, {SsimResult::mean, 3}, true);
  Inputs inputs(op, DType::float32);
  for (int i = 0; i < 4 * 3; ++i) inputs[2].at<double>(0, 0, i / 3, 19 + i % 3) = 0;
  const Array clean = run(op, inputs).out;
  inputs[0].at<double>(0, 0, 1, 20) = kNaN;
  EXPECT_TRUE(is_close(run(op, inputs).out, clean, DType::float32));
}

TEST_P(NetworkOperators, CensusLossIsZeroForEqualImagesOrAnEmptyMask) {
  const Operator op = census_loss_of({1, 3, 5, 40}, {}, true);
  const Results nothing{zeros({1}), {zeros(op.inputs[0].shape), zeros(op.inputs[0].shape)}};
  Inputs inputs(op, DType::float32);
  Inputs masked = inputs;
  masked[2] = zeros(op.inputs[2].shape);
  inputs[1] = inputs[0];
  expect_same(run(op, inputs), nothing);
  expect_same(run(op, masked), nothing);
}

TEST(NetworkOperatorErrors, NameTheOption) {
  using testing::HasSubstr;
  const Dims shape{1, 6, 4, 4};
  EXPECT_THAT(error_from([&] { convex_upsample_shape(shape, {0}); }), HasSubstr("factor is 0"));
  EXPECT_THAT(error_from([&] { soft_argmin_shape(shape, {{{4, 0, 4}}}); }), HasSubstr("size is 0"));
  EXPECT_THAT(error_from([&] {
                volume_lookup_shape({1, 1, 3, 4, 4}, {3});
              }),
              HasSubstr("levels is 3"));
  EXPECT_THAT(error_from([&] { volume_lookup_shape(shape); }), HasSubstr("(N, C, D, H, W)"));
  EXPECT_THAT(error_from([&] {
                plane_sweep_shape(shape, {1, 2}, {SweepReduction::multiply, 4});
              }),
              HasSubstr("must divide the 6"));
  EXPECT_THAT(error_from([&] {
                concat_volume_shape(shape, {3, 2});
              }),
              HasSubstr("max_disparity is 2"));
  EXPECT_THAT(error_from([&] { census_loss_shape(shape); }), HasSubstr("grey or RGB"));
}

}  // namespace
}  // namespace costvol::test
