// Raw mosaics, alone and in the matchers.
#include "costvol/bayer.h"

#include "costvol/depth.h"
#include "costvol/flow.h"
#include "costvol/io.h"
#include "costvol/names.h"
#include "costvol/score.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/mirrored.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

constexpr BayerPattern kPatterns[] = {BayerPattern::rggb, BayerPattern::bggr, BayerPattern::grbg,
                                      BayerPattern::gbrg};

// The paper's filters in eighths, as a quarter of each: [rows away][columns away].
using Filter = std::array<std::array<double, 3>, 3>;
constexpr Filter kGreen = {{{4, 2, -1}, {2, 0, 0}, {-1, 0, 0}}};
constexpr Filter kFromRow = {{{5, 4, -1}, {0, -1, 0}, {0.5, 0, 0}}};
constexpr Filter kFromColumn = {{{5, 0, 0.5}, {4, -1, 0}, {-1, 0, 0}}};
constexpr Filter kFromCorners = {{{6, 0, -1.5}, {0, 2, 0}, {-1.5, 0, 0}}};

double reference_colour(const ConstView& mosaic, BayerPattern pattern, int x, int y, char wanted) {
  const auto [width, height] = image_size(mosaic);
  const auto has = [&](int dx, int dy) {
    return name_of(pattern)[(y + dy) % 2 * 2 + (x + dx) % 2] == wanted;
  };
  const auto mirrored = [](int index, int length) {
    return std::clamp(index < length ? std::abs(index) : 2 * length - 2 - index, 0, length - 1);
  };
  if (has(0, 0)) return mosaic.number(y, x, 0);
  const Filter& filter = wanted == 'g' ? kGreen
                         : has(1, 0)   ? kFromRow
                         : has(0, 1)   ? kFromColumn
                                       : kFromCorners;
  double sum = 0;
  std::vector<double> neighbours;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      const double value = mosaic.number(mirrored(y + dy, height), mirrored(x + dx, width), 0);
      sum += filter[std::abs(dy)][std::abs(dx)] * value / 8;
      if (std::abs(dx) < 2 && std::abs(dy) < 2) neighbours.push_back(value);
    }
  }
  return std::nearbyint(
      std::clamp(sum, std::ranges::min(neighbours), std::ranges::max(neighbours)));
}

using Mosaics = BackendTest;

TEST_P(Mosaics, AreInterpolatedAsTheReferenceDoes) {
  for (const auto& [width, height] : {std::pair{2, 2}, {5, 3}, {131, 37}}) {
    for (const auto& [dtype, gain] : {std::pair{DType::uint8, 1}, {DType::uint16, 257}}) {
      const Array wider = render(width + 3, height, 1, dtype,
                                 [g = gain](int x, int y, int) { return g * texture(x, y, 0, 1); });
      const ConstView mosaic = wider.slice(1, 0, width);
      for (const BayerPattern pattern : kPatterns) {
        const Array expected = render(width, height, 3, dtype, [&](int x, int y, int c) {
          return reference_colour(mosaic, pattern, x, y, "rgb"[c]);
        });
        const Array rgb = demosaiced(context, Mirrored(context, mosaic).view(), pattern);
        EXPECT_TRUE(bytes_of(context, rgb) == bytes_of(context, expected))
            << width << name_of(pattern);
      }
    }
  }
}

TEST_P(Mosaics, MatchAsTheirInterpolatedImagesDo) {
  constexpr BayerPattern kPattern = BayerPattern::gbrg;
  const Pair colour = box_pair(131, 67);
  const Pair raw{mosaic_of(colour.left, kPattern), mosaic_of(colour.right, kPattern)};
  const Context cpu = Context::cpu(1);
  const Pair rgb{demosaiced(cpu, raw.left, kPattern), demosaiced(cpu, raw.right, kPattern)};
  for (const Preset preset : kPresets) {
    StereoOptions options = options_for(preset, {0, 31});
    const StereoResult expected = match(context, options, rgb);
    options.bayer = kPattern;
    expect_same(match(context, options, raw), expected);
  }

  const auto flow_between = [&](const Pair& frames, std::optional<BayerPattern> pattern) {
    FlowOptions options;
    options.bayer = pattern;
    const Array flow(DType::float32, {67, 131, 2});
    FlowMatcher(context, options).match(frames.left, frames.right, {flow});
    return bytes_of(cpu, flow);
  };
  EXPECT_TRUE(flow_between(raw, kPattern) == flow_between(rgb, std::nullopt));

  const StereoRig rig{.rectified = RectifiedRig{100, 100, 65, 33, 0.1}};
  const auto cloud_of = [&](const Pair& frames, std::optional<BayerPattern> pattern, double zoom) {
    StereoOptions options = options_for(Preset::fast, {0, 31});
    options.bayer = pattern;
    DepthPipeline pipeline(context, opencv::rectification_for(rig, {131, 67}, {.zoom = zoom}),
                           options);
    const Array cloud(DType::float32, pipeline.cloud_shape());
    pipeline.run(frames.left, frames.right, {{}, cloud});
    return bytes_of(cpu, cloud);
  };
  for (const double zoom : {1.0, 0.9})
    EXPECT_TRUE(cloud_of(raw, kPattern, zoom) == cloud_of(rgb, std::nullopt, zoom));
}

COSTVOL_RUN_ON(Mosaics, all_backends());

TEST(RealMosaics, MatchNearlyAsWellAsColourOrAreRefused) {
  const Context context = Context::cpu();
  const Pair colour = motorcycle_pair();
  const Array truth = read_disparity(samples_folder() / "Motorcycle/disp0GT.pfm");
  const auto errors_of = [&](const Pair& images, std::optional<BayerPattern> pattern) {
    StereoOptions options = options_for(Preset::fast, {0, 63});
    options.fill = true;
    options.bayer = pattern;
    Grid<float> map = match(context, options, images).disparity;
    return score(view_of(map), truth, {2, 0}).outliers;
  };
  const Pair raw{mosaic_of(colour.left, BayerPattern::rggb),
                 mosaic_of(colour.right, BayerPattern::rggb)};
  EXPECT_LT(errors_of(raw, BayerPattern::rggb), errors_of(colour, std::nullopt) * 5 / 4);
  EXPECT_THAT(error_from([&] { choose_range(context, raw.left, raw.right); }),
              HasSubstr("Bayer mosaics"));
  EXPECT_THAT(error_from([&] { errors_of(colour, BayerPattern::rggb); }), HasSubstr("channel"));
}

}  // namespace
}  // namespace costvol::test
