// Inputs that other stereo matchers get wrong.
#include <limits>

#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using Pitfalls = BackendTest;

Array redrawn(const Array& image, int channels, DType dtype,
              const std::function<double(const std::uint8_t*, int)>& value_of) {
  const auto [width, height] = size_of_image(image);
  return render(width, height, channels, dtype, [&](int x, int y, int channel) {
    return value_of(&image.at<std::uint8_t>(y, x, 0), channel);
  });
}

Pair redrawn(const Pair& pair, int channels, DType dtype,
             const std::function<double(const std::uint8_t*, int)>& value_of) {
  return {redrawn(pair.left, channels, dtype, value_of),
          redrawn(pair.right, channels, dtype, value_of)};
}

Pair scaled(const Pair& pair, DType dtype, double gain) {
  return redrawn(pair, 3, dtype, [&](const std::uint8_t* pixel, int c) { return gain * pixel[c]; });
}

Pair motorcycle_band(const Context& context) {
  const Pair pair = motorcycle_pair();
  return {copy_to(context, pair.left.slice(0, 150, 250), Device::cpu()),
          copy_to(context, pair.right.slice(0, 150, 250), Device::cpu())};
}

TEST_P(Pitfalls, AnyRangeWorks) {
  const std::pair<DisparityRange, int> cases[] = {{{9, 9}, 9},
                                                  {{0, 36}, 36},
                                                  {{0, 299}, 280},
                                                  {{0, 999}, 700},
                                                  {{-20, 20}, -7},
                                                  {{-30, -2}, -7},
                                                  {{-1'000'000, 1'000'000}, -7}};
  for (const auto& [range, shift] : cases) {
    const Pair pair = shifted_pair(1100, 24, shift);
    for (const Preset preset : kPresets) {
      const StereoResult result = match(context, options_for(preset, range), pair);
      const int begin = std::max(shift, 0);
      const int end = std::min(1100 + shift, 1100);
      EXPECT_GT(share_near(result.disparity, shift, 0.1, begin, end), 0.98) << range.max;
      EXPECT_GT(share_near(result.right_disparity, shift, 0.1, begin - shift, end - shift), 0.98)
          << range.max;
    }
  }
}

TEST_P(Pitfalls, ARangeBeyondTheImageGivesNoValues) {
  const Grid<float> empty(30, 20, std::numeric_limits<float>::quiet_NaN());
  for (const DisparityRange range : {DisparityRange{30, 90}, {-1'000'000, -30}}) {
    const StereoResult result =
        match(context, options_for(Preset::accurate, range), shifted_pair(30, 20, 3));
    EXPECT_TRUE(same_bits(result.disparity, empty));
    EXPECT_TRUE(same_bits(result.right_disparity, empty));
  }
}

TEST_P(Pitfalls, NarrowImagesWork) {
  for (const int width : {1, 5, 641}) {
    const Pair pair = shifted_pair(width, 70, 0);
    for (const Preset preset : kPresets) {
      EXPECT_GT(
          share_near(match(context, options_for(preset, {0, 63}), pair).disparity, 0, 0, 0, width),
          0.95)
          << width;
    }
  }
}

TEST_P(Pitfalls, ImagesTallerThanAGpuGridWork) {
  const StereoResult result =
      match(context, options_for(Preset::accurate, {0, 3}), shifted_pair(12, 70'000, 2));
  EXPECT_GT(share_near(result.disparity, 2, 0.5, 4, 10), 0.99);
}

TEST_P(Pitfalls, EveryPixelWhoseMatchIsInsideHasAValue) {
  for (const Preset preset : kPresets) {
    for (const int shift : {1, 12, 40, -9}) {
      const StereoResult result =
          match(context, options_for(preset, {-10, 63}), shifted_pair(150, 200, shift));
      for (int x = std::max(shift, 0); x < std::min(150 + shift, 150); ++x) {
        EXPECT_GE(share_near(result.disparity, shift, 1, x, x + 1), 0.97) << shift << " at " << x;
        EXPECT_GE(share_near(result.right_disparity, shift, 1, x - shift, x - shift + 1), 0.97)
            << shift << " at " << x;
      }
    }
  }
}

TEST_P(Pitfalls, ZeroIsAValue) {
  for (const Preset preset : kPresets) {
    const StereoResult result =
        match(context, options_for(preset, {0, 31}), shifted_pair(90, 60, 0));
    EXPECT_TRUE(same_bits(result.disparity, Grid<float>(90, 60, 0)));
    EXPECT_TRUE(same_bits(result.right_disparity, Grid<float>(90, 60, 0)));
  }
}

TEST_P(Pitfalls, FractionalShiftsAreNotPulledToWholePixels) {
  for (const Preset preset : kPresets) {
    for (const double grain : {1.0, 2.0, 6.0}) {
      for (const double shift : {10.25, 10.5, 10.75}) {
        const Grid<float> map =
            match(context, options_for(preset, {0, 31}), shifted_pair(160, 80, shift, grain))
                .disparity;
        // A hole counts as a whole pixel of error.
        const auto errors = reference::make_grid<float>(
            149, 80, [&](int x, int y) { return std::fmin(std::abs(map(x + 11, y) - shift), 1); });
        EXPECT_LT(mean_of(errors), 0.1) << shift << " at grain " << grain;
      }
    }
  }
}

TEST_P(Pitfalls, TheLargestPenaltiesDoNotOverflow) {
  StereoOptions options = options_for(Preset::fast, {0, 63});
  options.step_penalty = 63;
  options.jump_penalty = 192;
  EXPECT_GT(share_near(match(context, options, shifted_pair(700, 300, 17, 8)).disparity, 17, 0.5,
                       20, 700),
            0.99);
}

TEST_P(Pitfalls, PairsWithNothingToMatchGetLowConfidence) {
  const auto noise = [](int seed, double gain) {
    return render(200, 100, 1, DType::uint8,
                  [&](int x, int y, int) { return gain * texture(x, y, seed, 1); });
  };
  const auto flat = [](double level) {
    return render(200, 100, 1, DType::uint8, [&](int, int, int) { return level; });
  };
  for (const Preset preset : kPresets) {
    const StereoOptions options = options_for(preset, {0, 63});
    for (const double level : {0, 255}) {
      const StereoResult result = match(context, options, flat(level), flat(level));
      EXPECT_EQ(mean_of(result.confidence), 0);
      EXPECT_EQ(share_near(result.disparity, 0, 1e9, 0, 200), 0);
    }
    for (const int last : {5, 6, 7}) {
      EXPECT_EQ(
          mean_of(match(context, options_for(preset, {5, last}), flat(9), flat(9)).confidence), 0);
    }
    EXPECT_LT(mean_of(match(context, options, noise(1, 1), noise(2, 1)).confidence), 0.1);
    EXPECT_LT(mean_of(match(context, options, noise(1, 0.01), noise(2, 0.01)).confidence), 0.15);
    EXPECT_GT(mean_of(match(context, options, shifted_pair(200, 100, 5)).confidence), 0.8);
  }
}

TEST_P(Pitfalls, EncodingsOfOneImageGiveOneResult) {
  const Pair rgb = motorcycle_band(context);
  const StereoOptions options = options_for(Preset::accurate, {0, 63});
  const Grid<float> expected = match(context, options, rgb).disparity;
  const Pair sixteen_bits = scaled(rgb, DType::uint16, 257);
  const Pair equivalents[] = {
      redrawn(rgb, 3, DType::uint8, [](auto pixel, int c) { return pixel[2 - c]; }),
      redrawn(rgb, 4, DType::uint8,
              [](auto pixel, int c) { return c < 3 ? pixel[c] : 255 - pixel[0]; }),
      redrawn(rgb, 4, DType::uint16, [](auto pixel, int c) { return c < 3 ? pixel[c] : 65535; }),
      sixteen_bits,
      {rgb.left, sixteen_bits.right},
      scaled(rgb, DType::float32, 1),
      scaled(rgb, DType::float32, 1.0 / 255),
      scaled(rgb, DType::float64, 1.0 / 255),
      scaled(rgb, DType::float16, 1),
      scaled(rgb, DType::bfloat16, 1)};
  for (const Pair& pair : equivalents) {
    EXPECT_TRUE(same_bits(match(context, options, pair).disparity, expected))
        << &pair - equivalents;
  }
  // These hold slightly other shades, whether they were shifted or scaled.
  for (const double gain : {4.0, 16.0, 1023.0 / 255, 4095.0 / 255}) {
    EXPECT_GT(agreement(match(context, options, scaled(rgb, DType::uint16, gain)).disparity,
                        expected, 0.25),
              0.96)
        << gain;
  }

  const Pair grey = redrawn(rgb, 1, DType::uint8, [](auto pixel, int) { return pixel[1]; });
  const Grid<float> expected_grey = match(context, options, grey).disparity;
  const Pair as_colour = redrawn(grey, 3, DType::uint8, [](auto pixel, int) { return pixel[0]; });
  const Pair with_alpha =
      redrawn(grey, 2, DType::uint8, [](auto pixel, int c) { return c == 0 ? pixel[0] : 9; });
  EXPECT_TRUE(
      same_bits(match(context, options, grey.left, as_colour.right).disparity, expected_grey));
  EXPECT_TRUE(same_bits(match(context, options, with_alpha).disparity, expected_grey));
}

TEST_P(Pitfalls, TheWhiteLevelIsTheSmallestThatHoldsBothImages) {
  const Pair rgb = motorcycle_band(context);
  const Pair pair{scaled(rgb, DType::uint16, 4).left, scaled(rgb, DType::uint16, 4.1).right};
  StereoOptions options = options_for(Preset::fast, {0, 63});
  const Grid<float> automatic = match(context, options, pair).disparity;
  options.white_level = 4095;
  EXPECT_TRUE(same_bits(match(context, options, pair).disparity, automatic));
  options.white_level = 1023;
  EXPECT_FALSE(same_bits(match(context, options, pair).disparity, automatic));
}

TEST_P(Pitfalls, DetailBelowEightBitsIsUsed) {
  const Pair faint = redrawn(shifted_pair(150, 80, 9), 1, DType::uint16,
                             [](auto pixel, int) { return 30000 + pixel[0] / 4; });
  EXPECT_GT(share_near(match(context, options_for(Preset::fast, {0, 31}), faint).disparity, 9, 0.5,
                       12, 150),
            0.99);
}

TEST_P(Pitfalls, LayoutsOfOneImageGiveOneResult) {
  const Pair pair = box_pair(131, 60);
  const StereoOptions options = options_for(Preset::accurate, {0, 31});
  const Grid<float> expected = match(context, options, pair).disparity;
  // A crop with padded rows, planar, transposed, and upside down with the channels reversed.
  for (const Dims& strides :
       {Dims{500, 3, 1}, Dims{131, 1, 8000}, Dims{3, 180, 1}, Dims{-393, 3, -1}}) {
    std::vector<std::uint8_t> memory(200'000, 77);
    const View left(&memory[40'001], pair.left.shape(), strides);
    const View right(&memory[140'003], pair.right.shape(), strides);
    copy(context, pair.left, left);
    copy(context, pair.right, right);
    EXPECT_TRUE(same_bits(match(context, options, left, right).disparity, expected))
        << to_string(strides);
    Grid<float> from_host(131, 60);
    StereoMatcher(context, options).match(left, right, view_of(from_host));
    EXPECT_TRUE(same_bits(from_host, expected)) << to_string(strides);
  }
}

TEST_P(Pitfalls, ADarkerImageChangesLittle) {
  const Pair pair = motorcycle_pair();
  const Array darker = scaled(pair, DType::uint8, 2.0 / 3).right;
  for (const Preset preset : kPresets) {
    const StereoOptions options = options_for(preset, {0, 63});
    EXPECT_GT(agreement(match(context, options, pair.left, darker).disparity,
                        match(context, options, pair).disparity, 1),
              0.96);
  }
}

COSTVOL_RUN_ON(Pitfalls, both_devices());

}  // namespace
}  // namespace costvol::test
