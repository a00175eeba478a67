// Matching with the costs other than census, and with a caller's own volume.
#include <hwy/targets.h>

#include <cmath>

#include "costvol/correlation.h"
#include "tests/ops/tensors.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;
using Meaning = MatchingVolume::Kind;

constexpr MatchingCost kOtherCosts[] = {MatchingCost::abs_diff, MatchingCost::multiply,
                                        MatchingCost::subtract};

StereoOptions with_cost(MatchingCost cost, Preset preset, DisparityRange range) {
  StereoOptions options = options_for(preset, range);
  options.cost = cost;
  return options;
}

void expect_same_maps(const StereoResult& actual, const StereoResult& expected) {
  EXPECT_TRUE(same_bits(actual.disparity, expected.disparity));
  EXPECT_TRUE(same_bits(actual.confidence, expected.confidence));
  EXPECT_TRUE(same_bits(actual.right_disparity, expected.right_disparity));
}

StereoResult match_volume(const Context& context, const StereoOptions& options,
                          const MatchingVolume& volume, const Pair& images = {}) {
  const auto map = [&] {
    return Array(DType::float32, {volume.values.shape()[1], volume.values.shape()[2]},
                 context.device());
  };
  const Array maps[] = {map(), map(), map()};
  StereoMatcher(context, options)
      .match(volume, {maps[0], maps[1], maps[2]}, images.left, images.right);
  return {to_grid(context, maps[0]), to_grid(context, maps[1]), to_grid(context, maps[2])};
}

// Whole costs from 0 to 40 that are lowest at disparity 3 left of column 50 and at -4 from there
// on, but in noise so strong that a pixel's own best is often wrong. Candidates outside get
// `outside`.
constexpr DisparityRange kNoisyRange{-9, 27};
Array noisy_costs(double outside) {
  constexpr int kWidth = 101;
  Random random(1);
  Array costs = zeros({kNoisyRange.count(), 45, kWidth});
  std::int64_t index = 0;
  for (double& cost : values_of(costs)) {
    const Dims at = indices_of(index++, costs.shape());
    const std::int64_t disparity = kNoisyRange.min + at[0];
    cost = disparity == (at[2] < 50 ? 3 : -4) ? random.between(0, 14) : random.between(8, 40);
    if (at[2] - disparity < 0 || at[2] - disparity >= kWidth) cost = outside;
  }
  return costs;
}

using Costs = BackendTest;
COSTVOL_RUN_ON(Costs, all_backends());

TEST_P(Costs, GiveTheBitsOfThePlainestTarget) {
  const Pair pair = box_pair(150, 75);
  const Array costs = noisy_costs(0);
  const auto all_results = [&](const Context& where) {
    std::vector<StereoResult> results;
    for (const Preset preset : kPresets) {
      for (const MatchingCost cost : kOtherCosts) {
        results.push_back(match(where, with_cost(cost, preset, {-3, 33}), pair));
      }
      results.push_back(
          match_volume(where, options_for(preset, kNoisyRange),
                       {Placed(where, costs, DType::float32), Meaning::cost, 0.75F, {}}));
    }
    return results;
  };
  const std::vector<StereoResult> results = all_results(context);
  hwy::SetSupportedTargetsForTest(0);
  hwy::SetSupportedTargetsForTest(hwy::SupportedAndGeneratedTargets().back());
  const std::vector<StereoResult> expected = all_results(Context::cpu(1));
  for (std::size_t i = 0; i < results.size(); ++i) expect_same_maps(results[i], expected[i]);
}

TEST_P(Costs, AVolumeIsAggregatedForBothViews) {
  for (const Preset preset : kPresets) {
    const StereoResult result =
        match_volume(context, options_for(preset, kNoisyRange),
                     {Placed(context, noisy_costs(0), DType::float32), Meaning::cost, 1, 0});
    EXPECT_GT(share_near(result.disparity, 3, 0.5, 5, 46), 0.98);
    EXPECT_GT(share_near(result.disparity, -4, 0.5, 54, 95), 0.98);
    EXPECT_GT(share_near(result.right_disparity, 3, 0.5, 2, 43), 0.98);
    EXPECT_GT(share_near(result.right_disparity, -4, 0.5, 58, 99), 0.98);
  }
}

TEST_P(Costs, AVolumeMayHaveAnyTypeLayoutAndSense) {
  const StereoOptions options = options_for(Preset::accurate, kNoisyRange);
  const Array costs = noisy_costs(0);
  const Array similarities = noisy_costs(std::nan(""));
  for (double& value : values_of(similarities)) value = 7 - value / 4;
  const Array bytes(DType::uint8, costs.shape());
  std::copy(values_of(costs).begin(), values_of(costs).end(),
            static_cast<std::uint8_t*>(bytes.data()));

  for (const bool knows_perfect : {true, false}) {
    const auto perfect = [&](float value) {
      return knows_perfect ? std::optional(value) : std::nullopt;
    };
    // On the host, whatever the context.
    const StereoResult expected =
        match_volume(context, options, {bytes, Meaning::cost, 1, perfect(0)});
    for (const DType dtype : kFloatTypes) {
      for (const Layout layout : {Layout::dense, Layout::scattered}) {
        expect_same_maps(match_volume(context, options,
                                      {Placed(context, similarities, dtype, layout),
                                       Meaning::similarity, 4, perfect(7)}),
                         expected);
      }
    }
  }
}

using CostsInUse = BackendTest;
COSTVOL_RUN_ON(CostsInUse, both_devices());

TEST_P(CostsInUse, EachFindsShiftsInImagesOfAnySize) {
  for (const MatchingCost cost : kOtherCosts) {
    for (const Preset preset : kPresets) {
      SCOPED_TRACE(static_cast<int>(cost));
      const StereoResult result =
          match(context, with_cost(cost, preset, {-20, 300}), shifted_pair(641, 41, -7));
      EXPECT_GT(share_near(result.disparity, -7, 0.25, 0, 630), 0.98);
      EXPECT_GT(share_near(result.right_disparity, -7, 0.25, 11, 641), 0.98);
      for (const int side : {1, 5}) {
        const StereoResult tiny =
            match(context, with_cost(cost, preset, {0, 0}), shifted_pair(side, side, 0));
        EXPECT_EQ(share_near(tiny.disparity, 0, 0, 0, side), 1);
      }
    }
  }
}

TEST_P(CostsInUse, EachWorksOnVeryLongRows) {
  const int width = shrinks_tests() ? 10'000 : 200'000;
  const Pair pair = shifted_pair(width, 3, 2);
  for (const MatchingCost cost : kOtherCosts) {
    EXPECT_GT(share_near(match(context, with_cost(cost, Preset::fast, {0, 5}), pair).disparity, 2,
                         0.25, 0, width),
              0.98);
  }
}

TEST_P(CostsInUse, EachKeepsToTheMemoryLimit) {
  const Pair pair = box_pair(400, 600);
  for (const MatchingCost cost : kOtherCosts) {
    StereoOptions options = with_cost(cost, Preset::accurate, {0, 63});
    const StereoResult whole = match(context, options, pair);
    options.memory_limit = 32 << 20;
    StereoMatcher matcher(context, options);
    EXPECT_GT(agreement(match(matcher, pair.left, pair.right).disparity, whole.disparity, 0.25),
              0.99);
    EXPECT_LE(matcher.memory_bytes(), options.memory_limit);
  }
}

TEST_P(CostsInUse, ACorrelationOfFeaturesBecomesDisparity) {
  const Pair pair = box_pair(240, 300);
  const auto features_of = [&](const Array& image) {
    Array features = zeros({1, 3, 300, 240});
    std::int64_t index = 0;
    for (double& value : values_of(features)) {
      const Dims at = indices_of(index++, features.shape());
      value = image.at<std::uint8_t>(at[2], at[3], at[1]) / 256.0;
    }
    return Placed(context, features, DType::float16);
  };
  StereoOptions options = options_for(Preset::accurate, {2, 40});
  const CorrelationOptions builder = disparity_correlation(2, 40, Comparison::subtract);
  const Array volume(DType::float16, correlation_shape({1, 3, 300, 240}, builder),
                     context.device());
  correlation(context, features_of(pair.left), features_of(pair.right), volume, builder);
  const ConstView values(volume.data(), volume.dtype(), {39, 300, 240},
                         dense_strides({39, 300, 240}), volume.device());

  for (const std::int64_t limit : {1 << 30, 8 << 20}) {
    options.memory_limit = limit;
    for (const Pair& guides : {pair, Pair{}}) {
      const Grid<float> disparity =
          match_volume(context, options, {values, Meaning::cost, 50, {}}, guides).disparity;
      EXPECT_NEAR(disparity(120, 150), kBoxDisparity, 0.3);
      EXPECT_GT(share_near(disparity, kWallDisparity, 0.3, 170, 240), 0.98);
    }
  }
}

TEST(CostErrors, NameWhatIsWrongWithAVolume) {
  const Array values(DType::float32, {8, 10, 12});
  const Array image(DType::uint8, {10, 12});
  const Array disparity(DType::float32, {10, 12});
  StereoMatcher matcher(Context::cpu(1), options_for(Preset::fast, {0, 7}));
  const auto with = [&](const MatchingVolume& volume, const View& output,
                        const ConstView& left = {}, const ConstView& right = {}) {
    return error_from([&] { matcher.match(volume, {output, {}, {}}, left, right); });
  };
  const MatchingVolume good{values, Meaning::cost, 1, {}};
  EXPECT_THAT(with({}, disparity), HasSubstr("volume.values has shape ()"));
  EXPECT_THAT(with({values.slice(0, 0, 7), Meaning::cost, 1, {}}, disparity),
              HasSubstr("it must be (8, height, width)"));
  EXPECT_THAT(with({values, Meaning::cost, 0, {}}, disparity), HasSubstr("volume.scale is 0"));
  EXPECT_THAT(with({values, Meaning::cost, 1, HUGE_VALF}, disparity),
              HasSubstr("volume.perfect is inf"));
  EXPECT_THAT(with(good, disparity, image), HasSubstr("right has shape ()"));
  EXPECT_THAT(with(good, disparity, image.slice(0, 0, 5), image.slice(0, 0, 5)),
              HasSubstr("the images are 12x5 and the volume is 12x10"));
  EXPECT_THAT(with(good, View(static_cast<float*>(values.data()), {10, 12})),
              HasSubstr("overlaps the volume"));
}

}  // namespace
}  // namespace costvol::test
