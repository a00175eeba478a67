// FlowMatcher as a whole: what it finds, its outputs and its errors.
#include <numbers>

#include "tests/flow/scenes.h"
#include "tests/support/backends.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

double mean_in(const Grid<float>& map, int left, int top, int width, int height) {
  return mean_of(reference::make_grid<float>(width, height,
                                             [&](int x, int y) { return map(left + x, top + y); }));
}

class FlowBits : public BackendTest {
 protected:
  void expect_usual_bits(const FlowOptions& options, const ConstView& first,
                         const ConstView& second) {
    FlowMatcher matcher(context, options);
    const FlowResult result = match(matcher, first, second);
    TearDown();  // Back to the best CPU target.
    FlowMatcher usual(Context::cpu(1), options);
    EXPECT_TRUE(same_bits(result, match(usual, first, second)));
    EXPECT_TRUE(std::isfinite(result.mean_error(shift(0, 0))));
    SetUp();
  }
};

TEST_P(FlowBits, AreTheSameOnARealScene) {
  const Pair pair = motorcycle_pair();
  for (const Preset preset : kPresets) {
    for (const MatchingCost cost : kFlowCosts) {
      expect_usual_bits({preset, cost}, pair.left.slice(0, 150, 281).slice(1, 100, 371),
                        pair.right.slice(0, 143, 274).slice(1, 100, 371));
    }
  }
}

TEST_P(FlowBits, AreTheSameOnStripes) {
  const Pair pair = StripedPanel{30, 9, {11, 13}}.frames();
  expect_usual_bits({}, pair.left, pair.right);
}

TEST_P(FlowBits, AreTheSameOnImagesSmallerThanThePyramid) {
  for (const auto& [width, height] :
       {std::pair{1, 1}, {1, 9}, {5, 2}, {6, 6}, {641, 1}, {641, 3}, {2, 300}, {33, 17}}) {
    SCOPED_TRACE(testing::Message() << width << "x" << height);
    const Pair pair = moving_pair(width, height, shift(1, 0));
    for (const Preset preset : kPresets) {
      for (const MatchingCost cost : kFlowCosts)
        expect_usual_bits({preset, cost}, pair.left, pair.right);
    }
  }
}

COSTVOL_RUN_ON(FlowBits, all_backends());

using Flow = BackendTest;

TEST_P(Flow, FindsShiftsToAFractionOfAPixel) {
  for (const Motion motion :
       {Motion{10.25, 0}, {10.5, -3.25}, {10.75, 6.5}, {-7, 0}, {-41.5, 23.25}}) {
    const Pair pair = moving_pair(300, 200, shift(motion.u, motion.v));
    for (const MatchingCost cost : kFlowCosts) {
      for (const auto& [preset, bound] : {std::pair{Preset::fast, 0.2}, {Preset::accurate, 0.15}}) {
        EXPECT_LT(flow_between(context, {preset, cost}, pair).mean_error(shift(motion.u, motion.v)),
                  bound)
            << motion.u << ", cost " << static_cast<int>(cost);
      }
    }
  }
}

TEST_P(Flow, FollowsZoomAndTurnBeyondTheFrame) {
  for (const auto& [zoom, degrees] :
       {std::pair{1.15, 0.0}, {0.88, 0.0}, {1.0, 10.0}, {1.08, -6.0}}) {
    const double along = zoom * std::cos(degrees * std::numbers::pi / 180) - 1;
    const double across = zoom * std::sin(degrees * std::numbers::pi / 180);
    const MotionAt motion = [=](double x, double y) {
      return Motion{along * (x - 170) - across * (y - 110), across * (x - 170) + along * (y - 110)};
    };
    const Pair pair = moving_pair(400, 240, motion);
    EXPECT_LT(flow_between(context, {Preset::fast}, pair).mean_error(motion), 0.4)
        << zoom << ", " << degrees;
    EXPECT_LT(flow_between(context, {}, pair).mean_error(motion), 0.2) << zoom << ", " << degrees;
  }
}

TEST_P(Flow, DoesNotSlideAlongStripes) {
  for (const StripedPanel& panel : {StripedPanel{0, 0, {14, 1}},
                                    {90, 0, {-2, -9.5}},
                                    {125, 0, {-10, 12}},
                                    {0, 12, {-12.5, 2}},
                                    {90, 8, {7, 10}},
                                    {30, 9, {11, 13}}}) {
    const FlowResult result = flow_between(context, {}, panel.frames());
    const auto on_panel = [&](const auto& counts) {
      return mean_of(reference::grid_like<float>(
          result.u, [&](int x, int y) { return panel.depth_at(x, y) > 0 && counts(x, y); }));
    };
    const double near =
        on_panel([&](int x, int y) { return result.error_at(x, y, panel.motion) < 2; });
    EXPECT_GT(near / on_panel([](int, int) { return true; }), 0.95)
        << panel.degrees << " degrees, period " << panel.period;
  }
}

TEST_P(Flow, IsZeroBetweenIdenticalFrames) {
  const Array image = motorcycle_pair().left;
  const ConstView part = image.slice(0, 0, 200).slice(1, 0, 301);
  for (const Preset preset : kPresets) {
    for (const MatchingCost cost : kFlowCosts) {
      FlowMatcher matcher(context, {preset, cost});
      const FlowResult result = match(matcher, part, part);
      EXPECT_EQ(result.mean_error(shift(0, 0)), 0);
      EXPECT_EQ(mean_of(result.occlusion), 0);
      EXPECT_GT(mean_of(result.confidence), 0.8);
    }
  }
}

TEST_P(Flow, IsFiniteAndDoubtfulWithoutTexture) {
  const auto flat = [](double level) {
    return render(130, 90, 1, DType::uint8, [=](int, int, int) { return level; });
  };
  const auto noise = [](int seed) {
    return render(130, 90, 1, DType::uint8,
                  [=](int x, int y, int) { return texture(x, y, seed, 1); });
  };
  for (const Preset preset : kPresets) {
    for (const Pair& pair : {Pair{flat(0), flat(0)},
                             {flat(255), flat(255)},
                             {flat(0), flat(255)},
                             {noise(1), flat(128)},
                             {noise(1), noise(2)}}) {
      const FlowResult result = flow_between(context, {preset}, pair);
      EXPECT_TRUE(std::isfinite(result.mean_error(shift(0, 0))));
      EXPECT_LT(mean_of(result.confidence), 0.25);
      EXPECT_EQ(share_near(result.confidence, 0.5, 0.5, 0, 130), 1);
    }
  }
}

TEST_P(Flow, FindsASmallObjectThatMovesFar) {
  for (const Square& square :
       {Square{101, 130, 60, 150, 0}, {402, 77, 60, -120, 90}, {250, 263, 60, 0, -150}}) {
    const FlowResult result = flow_between(context, {}, square_pair(640, 400, square));
    const Grid<float> is_found = reference::grid_like<float>(result.u, [&](int x, int y) {
      return result.error_at(x, y, {1.0 * square.u, 1.0 * square.v}) < 1;
    });
    EXPECT_GT(mean_in(is_found, square.x, square.y, 60, 60), 0.8) << square.u;
    EXPECT_GT(agreement(result.u, Grid<float>(640, 400), 0.5), 0.97);
  }
}

TEST_P(Flow, FindsItInSmallFramesAndBetweenTheSearchSteps) {
  for (const Square& square : {Square{30, 70, 60, 150, 0},
                               {41, 33, 60, 148, 12},
                               {222, 150, 60, -140, -52},
                               {67, 101, 60, 116, -92}}) {
    const FlowResult result = flow_between(context, {}, square_pair(320, 240, square));
    EXPECT_LT(result.error_at(square.x + 30, square.y + 30, {1.0 * square.u, 1.0 * square.v}), 0.5)
        << square.u;
  }
}

TEST_P(Flow, MarksWhatIsCoveredOrLeavesTheFrame) {
  for (const Preset preset : kPresets) {
    // The square covers the background's columns 160 to 179.
    const FlowResult covered =
        flow_between(context, {preset}, square_pair(300, 200, {80, 60, 80, 20, 0}));
    EXPECT_GT(mean_in(covered.occlusion, 164, 66, 12, 68), 0.7 * 255);
    EXPECT_LT(mean_in(covered.confidence, 164, 66, 12, 68),
              mean_in(covered.confidence, 0, 0, 300, 50) - 0.05);
    EXPECT_LT(mean_in(covered.occlusion, 86, 66, 68, 68), 0.02 * 255);
    EXPECT_GT(mean_in(covered.confidence, 86, 66, 68, 68), 0.7);
    EXPECT_EQ(mean_in(covered.occlusion, 0, 0, 300, 50), 0);

    const FlowResult leaving = flow_between(context, {preset}, moving_pair(200, 100, shift(30, 0)));
    EXPECT_EQ(share_near(leaving.occlusion, 255, 0, 171, 200), 1);
    // Only the refiner can tell that a guess there is good.
    if (preset == Preset::fast) {
      EXPECT_EQ(share_near(leaving.confidence, 0.1, 1e-6, 171, 200), 1);
    }
    EXPECT_GT(share_near(leaving.occlusion, 0, 0, 0, 168), 0.99);
  }
}

TEST_P(Flow, AGoodGuessExtendsTheRangeAndABadOneDoesNoHarm) {
  const auto guess = [](double u) {
    return render(400, 100, 2, DType::float32,
                  [=](int, int, int axis) { return axis == 0 ? u : 0; });
  };
  FlowMatcher matcher(context, {Preset::fast});
  const Pair far = moving_pair(400, 100, shift(220, 0));
  EXPECT_LT(share_near(match(matcher, far.left, far.right).u, 220, 1, 0, 170), 0.5);
  EXPECT_GT(share_near(match(matcher, far.left, far.right, guess(217)).u, 220, 1, 0, 170), 0.99);

  const Pair near = moving_pair(400, 100, shift(9, -4));
  for (const double wrong : {-150.0, 1e30, std::nan(""), -HUGE_VAL}) {
    EXPECT_LT(match(matcher, near.left, near.right, guess(wrong)).mean_error(shift(9, -4)), 0.1)
        << wrong;
  }

  const Array in_place = guess(217);
  matcher.match(far.left, far.right, in_place, in_place);
  EXPECT_TRUE(same_bits(component_of(context, in_place, 0),
                        match(matcher, far.left, far.right, guess(217)).u));
}

TEST_P(Flow, EveryKindOfImageGivesTheResultOfThePlainOne) {
  const Pair plain = moving_pair(150, 90, shift(5.5, -2));
  FlowMatcher matcher(context, {Preset::fast});
  const FlowResult expected = match(matcher, plain.left, plain.right);
  struct Encoding {
    int channels;
    DType dtype;
    double white;
  };
  for (const Encoding encoding : {Encoding{3, DType::uint8, 255},
                                  {4, DType::uint8, 255},
                                  {1, DType::uint16, 1023},
                                  {3, DType::uint16, 4095},
                                  {1, DType::uint16, 65535},
                                  {1, DType::float32, 1},
                                  {3, DType::float32, 255}}) {
    // Each is a crop, so its rows are padded.
    const auto convert = [&](const Array& grey) {
      return render(161, 97, encoding.channels, encoding.dtype, [&](int x, int y, int c) {
        const bool is_used = x >= 7 && x < 157 && y >= 3 && y < 93 && c < 3;
        return (is_used ? grey.at<std::uint8_t>(y - 3, x - 7) : x % 256) * encoding.white / 255;
      });
    };
    const auto crop = [](const Array& image) { return image.slice(0, 3, 93).slice(1, 7, 157); };
    const Pair pair{convert(plain.left), convert(plain.right)};
    const FlowResult result = match(matcher, crop(pair.left), crop(pair.right));
    EXPECT_GT(agreement(result.u, expected.u, 0.15), 0.98) << encoding.white;
    if (encoding.white == 255 || encoding.white == 65535) {
      EXPECT_TRUE(same_bits(result, expected)) << encoding.white;
    }
  }
}

TEST_P(Flow, BgrGivesTheResultOfRgb) {
  const Pair pair = square_pair(150, 100, {30, 30, 40, 9, 3});
  const auto reversed = [](const Array& rgb) {
    return ConstView(&rgb.at<std::uint8_t>(0, 0, 2), rgb.shape(), {450, 3, -1});
  };
  FlowMatcher matcher(context);
  EXPECT_TRUE(same_bits(match(matcher, reversed(pair.left), reversed(pair.right)),
                        match(matcher, pair.left, pair.right)));
}

TEST_P(Flow, ADarkerFrameChangesLittle) {
  const Pair pair = moving_pair(300, 200, shift(12.5, -7));
  const Array darker = render(300, 200, 1, DType::uint8, [&](int x, int y, int) {
    return pair.right.at<std::uint8_t>(y, x) * 2.0 / 3;
  });
  for (const Preset preset : kPresets) {
    for (const MatchingCost cost : kFlowCosts) {
      EXPECT_LT(
          flow_between(context, {preset, cost}, {pair.left, darker}).mean_error(shift(12.5, -7)),
          0.25);
    }
  }
}

TEST_P(Flow, ForgetsEarlierFramesAndGrowsOnlyForALargerOne) {
  const Pair frames[] = {square_pair(120, 70, {9, 9, 30, 8, 5}), moving_pair(333, 90, shift(3, 4)),
                         moving_pair(17, 200, shift(0, 9)), square_pair(120, 70, {9, 9, 30, 8, 5})};
  for (const FlowOptions& options :
       {FlowOptions{Preset::fast}, {Preset::accurate, MatchingCost::multiply}}) {
    FlowMatcher reused(context, options);
    reused.reserve(200, 333);
    const std::int64_t reserved = reused.memory_bytes();
    for (const Pair& frame : frames) {
      EXPECT_TRUE(
          same_bits(match(reused, frame.left, frame.right), flow_between(context, options, frame)));
      EXPECT_EQ(reused.memory_bytes(), reserved);
    }
    reused.reserve(400, 666);
    EXPECT_GT(reused.memory_bytes(), reserved);
    EXPECT_LT(reused.memory_bytes(), 4 * reserved);
  }
}

TEST_P(Flow, TakesHostViewsAndStridedOutputs) {
  const Pair pair = square_pair(150, 100, {30, 30, 40, 9, 3});
  FlowMatcher matcher(context);
  const FlowResult expected = match(matcher, pair.left, pair.right);
  const Array planes(DType::float32, {3, 100, 150});
  const View flow(&planes.at<float>(0), {100, 150, 2}, {150, 1, 15000});
  const View confidence(&planes.at<float>(2), {100, 150}, {1, 100});
  const Array upside_down(DType::uint8, {100, 150});
  const View occlusion(&upside_down.at<std::uint8_t>(99), {100, 150}, {-150, 1});
  matcher.match(pair.left, pair.right, {flow, confidence, occlusion});
  const auto mask_at = [&](int x, int y) { return occlusion.at<std::uint8_t>(y, x); };
  EXPECT_TRUE(
      same_bits({component_of(context, flow, 0), component_of(context, flow, 1),
                 to_grid(context, confidence), reference::make_grid<float>(150, 100, mask_at)},
                expected));
}

COSTVOL_RUN_ON(Flow, both_devices());

TEST(FlowErrors, NameTheArgumentAndLeaveTheOutputAlone) {
  const auto options_error = [](const FlowOptions& options) {
    return error_from([&] { const FlowMatcher matcher(Context::cpu(), options); });
  };
  EXPECT_THAT(options_error({.cost = MatchingCost::abs_diff}), HasSubstr("cost is abs_diff"));
  EXPECT_THAT(options_error({.white_level = -1}), HasSubstr("white_level is -1"));

  const Array image = moving_pair(20, 10, shift(0, 0)).left;
  const Array flow = render(20, 10, 2, DType::float32, [](int, int, int) { return 7; });
  FlowMatcher matcher(Context::cpu());
  const auto error_with = [&](const ConstView& second, const FlowOutputs& outputs,
                              const ConstView& initial = {}) {
    return error_from([&] { matcher.match(image, second, outputs, initial); });
  };
  EXPECT_EQ(error_with(image.slice(1, 0, 19), {flow, {}, {}}),
            "flow: first is 20x10 and second is 19x10; they must be the same size");
  EXPECT_THAT(error_with(image, {}), HasSubstr("flow is missing"));
  EXPECT_THAT(error_with(image, {flow.slice(2, 0, 1), {}, {}}),
              HasSubstr("flow has shape (10, 20, 1)"));
  EXPECT_THAT(error_with(image, {flow, {}, Array(DType::float32, {10, 20})}),
              HasSubstr("occlusion is float32"));
  EXPECT_THAT(error_with(image, {flow, View(&flow.at<float>(0), {10, 20}), {}}),
              HasSubstr("same memory"));
  EXPECT_THAT(error_with(image, {flow, {}, {}}, flow.slice(0, 0, 9)),
              HasSubstr("initial has shape (9, 20, 2)"));
  EXPECT_THAT(error_from([&] { matcher.reserve(30'000, 30'000); }),
              HasSubstr("at most 536870912 pixels"));
  EXPECT_TRUE(same_bits(component_of(Context::cpu(1), flow, 1), Grid<float>(20, 10, 7)));
}

}  // namespace
}  // namespace costvol::test
