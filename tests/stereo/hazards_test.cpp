// Each hazard stays within its limit, with the default options.
#include "tests/stereo/hazards/hazards.h"

#include "costvol/flow.h"
#include "costvol/io.h"
#include "costvol/names.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

Street motorcycle_street() {
  const Pair pair = motorcycle_pair();
  return {{as_picture(pair.left), as_picture(pair.right)},
          as_picture(read_disparity(samples_folder() / "Motorcycle/disp0GT.pfm"))};
}

Picture disparity_of(const Context& context, Preset preset, const ConstView& left,
                     const ConstView& right, std::optional<int> max) {
  StereoOptions options;
  options.preset = preset;
  options.range.max = max.value_or(options.range.max);
  options.reach = max;
  Picture map(static_cast<int>(left.shape()[1]), static_cast<int>(left.shape()[0]));
  StereoMatcher(context, options).match(left, right, view_of(map));
  return map;
}

using Hazards = BackendTest;

TEST_P(Hazards, StayWithinTheirLimits) {
  const Street street = motorcycle_street();
  // Among the engine's own shiny rods, a third of the poles are lost.
  const auto asphalt = [](int side) {
    return reference::make_grid<float>(
        741, 360, [&](int x, int y) { return 80 + texture(x + side * y / 8.0, y, 0) / 6; });
  };
  const Street road{{asphalt(0), asphalt(1)}, {}};
  for (const Preset preset : kPresets) {
    const Method match = [&](const ConstView& left, const ConstView& right,
                             std::optional<int> max) {
      Picture map = disparity_of(context, preset, left, right, max);
      if (context.device().is_cuda()) {
        EXPECT_TRUE(same_bits(map, disparity_of(Context::cpu(), preset, left, right, max)));
      }
      return map;
    };
    for (const Hazard& hazard : all_hazards())
      EXPECT_LE(hazard.percent(match, hazard.name.starts_with("poles") ? road : street),
                hazard.limit)
          << hazard.name << ", " << name_of(preset);
  }
}

TEST_P(Hazards, FlowTakesAnyRangeOfIntensities) {
  const auto flow_with = [&](double gain, double offset) {
    const auto view = [&](int step) {
      return render(160, 90, 1, DType::float32, [&](int x, int y, int) {
        return x == 70 && y == 30 ? 1e9 : offset + gain * texture(x - 5 * step, y + 2 * step, 0, 4);
      });
    };
    const Array flow(DType::float32, {90, 160, 2});
    FlowMatcher(context).match(view(0), view(1), flow);
    return as_picture(flow.slice(2, 0, 1));
  };
  for (const auto& [gain, offset] : {std::pair{2 / 255.0, -1.0}, {1e-8, 0}, {0.1, 290}, {4e3, 0}})
    EXPECT_GT(share_near(flow_with(gain, offset), 5, 0.5, 0, 150), 0.95) << gain;
}

COSTVOL_RUN_ON(Hazards, both_devices());

// A scene in which every safeguard has something to do.
Pair spoilt_pair(double noise) {
  const Pair clean = shifted_pair(420, 200, 9, 5);
  Pictures pair{as_picture(clean.left), as_picture(clean.right)};
  paste(pair, {250, 20, 130, 130, 120, [](int x, int y) { return texture(x, y, 1, 9); }});
  paste(pair, {70, 170, 150, 4, 40, [](int x, int y) { return texture(x, y, 2, 3); }});
  paste(pair, {20, 10, 70, 50, 9, [](int, int) { return 300; }});
  paste(pair, {20, 90, 90, 50, 20, [](int x, int) { return x % 8 < 4 ? 60 : 180; }});
  const double gain = noise > 0 ? 0.05 : 1;
  return {as_image(with_noise(pair[0], gain, noise, 1)),
          as_image(with_noise(knocked(pair[1], 1.4, 0.3), gain, noise, 2))};
}

using SafeguardBits = BackendTest;

TEST_P(SafeguardBits, AreTheSameEverywhere) {
  for (const auto& [preset, noise] : {std::pair{Preset::fast, 0.0}, {Preset::accurate, 1.5}}) {
    const Pair pair = spoilt_pair(noise);
    const StereoOptions options = options_for(preset, {-2, 50});
    const StereoResult result = match(context, options, pair);
    TearDown();  // Back to the best CPU target.
    expect_same(result, match(Context::cpu(1), options, pair));
    SetUp();
  }
}

TEST_P(SafeguardBits, ServeBothViews) {
  const StereoResult result = match(context, options_for(Preset::fast, {0, 50}), spoilt_pair(0));
  EXPECT_EQ(result.disparity(315, 85), INFINITY);
  EXPECT_EQ(result.right_disparity(315 - 120, 85), INFINITY);
  EXPECT_NEAR(result.disparity(150, 172), 40, 1);
  EXPECT_NEAR(result.right_disparity(150 - 40, 172), 40, 1);
  EXPECT_TRUE(std::isnan(result.disparity(55, 35)));
  EXPECT_TRUE(std::isnan(result.disparity(65, 115)));
  EXPECT_NEAR(result.disparity(390, 180), 9, 0.3);
}

COSTVOL_RUN_ON(SafeguardBits, all_backends());

}  // namespace
}  // namespace costvol::test
