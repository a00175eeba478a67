// StereoMatcher as a whole: its exact result, its outputs and its errors.
#include <climits>

#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

using MatcherBits = BackendTest;

StereoOptions without_safeguards(StereoOptions options) {
  options.correct_drift = options.require_evidence = false;
  return options;
}

TEST_P(MatcherBits, EqualTheReferenceOnARealScene) {
  const Pair pair = motorcycle_pair();
  const ConstView left = pair.left.slice(0, 150, 215).slice(1, 100, 271);
  const ConstView right = pair.right.slice(0, 150, 215).slice(1, 100, 271);
  for (const Preset preset : kPresets) {
    StereoOptions options = without_safeguards(options_for(preset, {-3, 66}));
    expect_same(match(context, options, left, right), reference::match(left, right, options));
    options.fill = true;
    options.step_penalty = 63;
    options.jump_penalty = 192;
    options.uniqueness_percent = 30;
    options.left_right_tolerance = -1;
    options.speckle_size = 0;
    expect_same(match(context, options, left, right), reference::match(left, right, options));
  }
}

TEST_P(MatcherBits, EqualTheReferenceOnTinyImages) {
  for (const auto& [width, height] :
       {std::pair{1, 1}, {1, 9}, {5, 2}, {6, 6}, {641, 1}, {641, 3}}) {
    const Pair pair = shifted_pair(width, height, 1);
    for (const Preset preset : kPresets) {
      const StereoOptions options = options_for(preset, {-2, 20});
      expect_same(match(context, options, pair), reference::match(pair.left, pair.right, options));
    }
  }
}

TEST_P(MatcherBits, AreTheSameInTiles) {
  // The first is cut into bands. The second is too low for that, and is cut into columns.
  for (const Pair& pair : {box_pair(120, 250), box_pair(700, 40)}) {
    StereoOptions options = options_for(Preset::accurate, {0, 29});
    StereoMatcher whole(Context::cpu(1), options);
    match(whole, pair.left, pair.right);
    options.memory_limit = whole.memory_bytes() * 3 / 4;
    const StereoResult result = match(context, options, pair);
    TearDown();  // Back to the best CPU target.
    expect_same(result, match(Context::cpu(1), options, pair));
    SetUp();
  }
}

COSTVOL_RUN_ON(MatcherBits, all_backends());

using Matcher = BackendTest;

TEST_P(Matcher, FindsBothViewsAndPutsNothingNearInOcclusions) {
  for (const Preset preset : kPresets) {
    const StereoResult result = match(context, options_for(preset, {0, 31}), box_pair(240, 150));
    const int y = 75;
    EXPECT_NEAR(result.disparity(40, y), kWallDisparity, 0.1);
    EXPECT_NEAR(result.disparity(120, y), kBoxDisparity, 0.1);
    EXPECT_NEAR(result.right_disparity(120 - kBoxDisparity, y), kBoxDisparity, 0.1);
    EXPECT_NEAR(result.right_disparity(200, y), kWallDisparity, 0.1);
    EXPECT_GT(result.confidence(120, y), 0.8);
    // The box hides the wall's columns 64 to 79 from the right camera.
    if (preset == Preset::fast) {
      EXPECT_TRUE(std::isnan(result.disparity(71, y)));
      EXPECT_EQ(result.confidence(71, y), 0);
      EXPECT_TRUE(std::isnan(result.right_disparity(146, y)));
    } else {
      EXPECT_NEAR(result.disparity(71, y), kWallDisparity, 0.5);
      EXPECT_NEAR(result.right_disparity(146, y), kWallDisparity, 0.5);
    }
  }
}

TEST_P(Matcher, FillsOcclusionsWithTheBackground) {
  StereoOptions options = options_for(Preset::accurate, {0, 31});
  options.fill = true;
  const StereoResult result = match(context, options, box_pair(240, 150));
  EXPECT_EQ(share_near(result.disparity, 15.5, 15.5, 0, 240), 1);
  EXPECT_EQ(share_near(result.right_disparity, 15.5, 15.5, 0, 240), 1);
  EXPECT_NEAR(result.disparity(71, 75), kWallDisparity, 1);
  EXPECT_NEAR(result.right_disparity(146, 75), kWallDisparity, 1);
}

TEST_P(Matcher, FillChangesOnlyHolesAndNotTheHealth) {
  const Pair pair = motorcycle_pair();
  const ConstView left = pair.left.slice(0, 100, 260);
  const auto health_and_result = [&](bool fill, const ConstView& right) {
    StereoOptions options;
    options.fill = fill;
    StereoMatcher matcher(context, options);
    StereoHealth health{};
    Grid<float> disparity(static_cast<int>(left.shape()[1]), 160);
    matcher.match(left, right, {view_of(disparity), {}, {}, &health});
    return std::pair{health, match(matcher, left, right)};
  };
  const auto [health, sparse] = health_and_result(false, pair.right.slice(0, 100, 260));
  const auto [dense_health, dense] = health_and_result(true, pair.right.slice(0, 100, 260));
  EXPECT_EQ(dense_health.density, health.density);
  EXPECT_LT(health.density, 1);
  for (std::size_t i = 0; i < dense.disparity.values.size(); ++i) {
    ASSERT_TRUE(std::isfinite(dense.disparity.values[i]));
    ASSERT_GT(dense.confidence.values[i], 0);
    if (std::isnan(sparse.disparity.values[i])) continue;
    ASSERT_EQ(dense.disparity.values[i], sparse.disparity.values[i]);
    ASSERT_EQ(dense.confidence.values[i], sparse.confidence.values[i]);
  }

  const Array black =
      render(sparse.disparity.width, 160, 1, DType::uint8, [](int, int, int) { return 0; });
  const auto [blind_health, blind] = health_and_result(true, black);
  EXPECT_TRUE(blind_health.is_blind);
  EXPECT_THAT(blind.disparity.values, testing::Each(testing::IsNan()));
}

TEST_P(Matcher, TakesHostViewsAndStridedOutputs) {
  const Pair pair = box_pair(150, 160);
  for (const std::int64_t limit : {1 << 30, 4 << 20}) {
    StereoOptions options = options_for(Preset::fast, {0, 31});
    options.fill = true;
    options.memory_limit = limit;
    StereoMatcher matcher(context, options);
    const StereoResult expected = match(matcher, pair.left, pair.right);

    Array channels(DType::float32, {160, 150, 3});
    const auto channel = [&](int c) {
      return View(&channels.at<float>(0, 0, c), {160, 150}, {450, 3});
    };
    matcher.match(pair.left, pair.right, {channel(0), channel(1), channel(2)});
    expect_same(
        {to_grid(context, channel(0)), to_grid(context, channel(1)), to_grid(context, channel(2))},
        expected);

    Grid<float> alone(150, 160);
    matcher.match(pair.left, pair.right, view_of(alone));
    EXPECT_TRUE(same_bits(alone, expected.disparity));
  }
}

TEST_P(Matcher, ForgetsEarlierFrames) {
  const Pair frames[] = {box_pair(120, 70), box_pair(333, 90), shifted_pair(17, 200, 3),
                         box_pair(120, 70)};
  for (const Preset preset : kPresets) {
    StereoMatcher reused(context, options_for(preset, {0, 40}));
    for (const Pair& frame : frames) {
      expect_same(match(reused, frame.left, frame.right), match(context, reused.options(), frame));
    }
  }
}

TEST_P(Matcher, ReportsEachStage) {
  StereoOptions options = options_for(Preset::accurate, {0, 15});
  options.fill = true;
  StereoMatcher matcher(context, options);
  std::vector<std::string> stages;
  matcher.observe_stages([&](const char* stage) { stages.emplace_back(stage); });
  const Pair pair = shifted_pair(90, 40, 3);
  Grid<float> disparity(90, 40);
  matcher.match(pair.left, pair.right, view_of(disparity));
  EXPECT_THAT(stages,
              testing::ElementsAre("features", "features", "survey", "realign", "features",
                                   "cost_and_columns", "rows_and_winners", "bars", "near_search",
                                   "checks", "speckles", "expand", "subpixel", "smooth",
                                   "cost_and_columns", "rows_and_winners", "clues", "refiner",
                                   "output", "evidence", "bars", "fill"));
}

COSTVOL_RUN_ON(Matcher, both_devices());

TEST(MatcherErrors, NameTheOption) {
  const auto error_with = [](const std::function<void(StereoOptions&)>& change) {
    StereoOptions options;
    change(options);
    return error_from([&] { const StereoMatcher matcher(Context::cpu(), options); });
  };
  EXPECT_EQ(error_with([](auto& o) {
              o.range = {5, 4};
            }),
            "stereo: range.max is 4; it must be from 5 to 1000000");
  EXPECT_THAT(error_with([](auto& o) { o.range.min = INT_MIN; }),
              HasSubstr("range.min is -2147483648"));
  EXPECT_THAT(error_with([](auto& o) { o.white_level = 0; }), HasSubstr("white_level is 0"));
  EXPECT_THAT(error_with([](auto& o) { o.white_level = std::nanf(""); }),
              HasSubstr("white_level is nan"));
  EXPECT_THAT(error_with([](auto& o) { o.memory_limit = 0; }), HasSubstr("memory_limit is 0"));
  EXPECT_THAT(error_with([](auto& o) { o.step_penalty = 64; }), HasSubstr("step_penalty is 64"));
  EXPECT_THAT(error_with([](auto& o) { o.jump_penalty = -1; }), HasSubstr("jump_penalty is -1"));
  EXPECT_THAT(error_with([](auto& o) { o.uniqueness_percent = 100; }),
              HasSubstr("uniqueness_percent is 100"));
  EXPECT_THAT(error_with([](auto& o) { o.speckle_size = -1; }), HasSubstr("speckle_size is -1"));
}

TEST(MatcherErrors, NameTheArgumentAndLeaveTheOutputAlone) {
  Grid<float> image(20, 10, 0.5F);
  Grid<float> output(20, 10, 7);
  const View in = view_of(image);
  const View out = view_of(output);
  const auto error_with = [](const ConstView& left, const ConstView& right,
                             const StereoOutputs& outputs) {
    return error_from([&] { StereoMatcher(Context::cpu()).match(left, right, outputs); });
  };
  const StereoOutputs good{out, {}, {}};
  EXPECT_EQ(error_with(in, in.slice(1, 0, 19), good),
            "stereo: left is 20x10 and right is 19x10; they must be the same size");
  EXPECT_THAT(error_with({}, in, good), HasSubstr("left has shape ()"));
  EXPECT_THAT(error_with(in, ConstView(image.values.data(), {4, 10, 5}), good),
              HasSubstr("right has shape (4, 10, 5)"));
  EXPECT_THAT(error_with(in.slice(0, 0, 0), in.slice(0, 0, 0), good),
              HasSubstr("the images are 20x0"));
  EXPECT_THAT(error_with(ConstView(image.values.data(), {10, 20}, Device::cuda()), in, good),
              HasSubstr("left is on cuda:0"));
  EXPECT_THAT(error_with(in, in, {}), HasSubstr("disparity is missing"));
  EXPECT_THAT(error_with(in, in, {out.slice(0, 0, 9), {}, {}}),
              HasSubstr("disparity has shape (9, 20)"));
  EXPECT_THAT(error_with(in, in, {out, Array(DType::uint8, {10, 20}), {}}),
              HasSubstr("confidence is uint8"));
  EXPECT_THAT(error_with(in, in, {out, {}, in}), HasSubstr("right_disparity overlaps an image"));
  EXPECT_THAT(error_with(in, in, {out, out, {}}), HasSubstr("same memory"));
  const Array rows(DType::float32, {11, 20});
  EXPECT_THAT(error_with(in, in, {rows.slice(0, 0, 10), rows.slice(0, 1, 11), {}}),
              HasSubstr("same memory"));
  EXPECT_THAT(error_with(in, in, {View(output.values.data(), {10, 20}, {0, 1}), {}, {}}),
              HasSubstr("must not overlap"));
  EXPECT_TRUE(same_bits(output, Grid<float>(20, 10, 7)));
}

}  // namespace
}  // namespace costvol::test
