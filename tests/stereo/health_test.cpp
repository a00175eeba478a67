// What a frame's health says, and what becomes of things nearer than the range.
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

class Health : public BackendTest {
 protected:
  StereoHealth health_of(const Picture& first, const Picture& second) {
    StereoHealth health{};
    map = Picture(first.width, first.height);
    StereoMatcher(context, options)
        .match(as_image(first), as_image(second), {view_of(map), {}, {}, &health});
    return health;
  }

  static std::string flags_of(const StereoHealth& health) {
    EXPECT_EQ(health.fault() != nullptr,
              health.is_blind || health.is_duplicate || health.is_swapped || health.is_misaligned);
    return std::string(health.is_blind ? "blind" : "") + (health.is_duplicate ? "duplicate" : "") +
           (health.is_swapped ? "swapped" : "") + (health.is_misaligned ? "misaligned" : "");
  }

  StereoOptions options = options_for(Preset::fast, {0, 63});
  const Pair colour = motorcycle_pair();
  Picture left = as_picture(colour.left);
  Picture right = as_picture(colour.right);
  Picture map;
};

TEST_P(Health, OfASoundPairHasNoFaultAndNoCorrection) {
  const StereoHealth health = health_of(left, right);
  EXPECT_EQ(flags_of(health), "");
  EXPECT_NEAR(health.density, share_near(map, 0, 1e9, 0, map.width), 1e-6);
  EXPECT_EQ(health.too_near_share, 0);
  EXPECT_EQ(std::tuple(health.shift, health.roll_degrees, health.scale), std::tuple(0, 0, 0));

  const Picture corrected = map;
  options.correct_drift = false;
  EXPECT_EQ(health_of(left, knocked(right, 2)).shift, 0);
  health_of(left, right);
  EXPECT_TRUE(same_bits(map, corrected));
}

TEST_P(Health, ReportsTheDrift) {
  for (const std::int64_t limit : {1 << 30, 24 << 20}) {
    options.memory_limit = limit;
    for (const auto& [rows, degrees, scale] :
         {std::tuple{-6.5, 0.0, 0.0}, {1.2, 0.5, 0.0}, {0.0, -0.3, 0.006}}) {
      const StereoHealth health = health_of(left, knocked(right, rows, degrees, scale));
      EXPECT_EQ(flags_of(health), "");
      EXPECT_NEAR(health.shift, rows, 0.2);
      EXPECT_NEAR(health.roll_degrees, degrees, 0.04);
      EXPECT_NEAR(health.scale, scale, 0.0012);
      EXPECT_GT(health.density, 0.8);
    }
  }
}

TEST_P(Health, ReportsAKeystone) {
  const auto view = [](int disparity, double keystone) {
    return reference::make_grid<float>(640, 320, [&](int x, int y) {
      return texture(x + disparity, y - keystone * (x - 320) * (y - 160) / (320 * 160), 0, 5);
    });
  };
  const StereoHealth health = health_of(view(0, 0), view(20, 1.5));
  EXPECT_NEAR(health.keystone, 1.5, 0.15);
  EXPECT_GT(share_near(map, 20, 0.3, 30, 640), 0.98);
}

TEST_P(Health, NamesEachFault) {
  const Picture covered = with_noise(Picture(left.width, left.height, 9), 1, 2, 1);
  EXPECT_EQ(flags_of(health_of(left, Picture(left.width, left.height, 0))), "blind");
  EXPECT_EQ(flags_of(health_of(covered, right)), "blind");
  EXPECT_EQ(flags_of(health_of(left, left)), "duplicate");
  EXPECT_EQ(flags_of(health_of(knocked(right, 0), knocked(left, 0))), "swapped");
  const Pair far = shifted_pair(300, 200, 2, 5);
  EXPECT_EQ(flags_of(health_of(as_picture(far.right), as_picture(far.left))), "swapped");
  EXPECT_EQ(flags_of(health_of(left, knocked(right, 30))), "misaligned");
  EXPECT_EQ(flags_of(health_of(left, knocked(right, 0, 12))), "misaligned");
  EXPECT_EQ(flags_of(health_of(with_noise(left, 0.1, 1.5, 1), with_noise(right, 0.1, 1.5, 2))), "");
}

TEST_P(Health, OfABlankRoomWithOneSmallThingHasNoFault) {
  const Picture wall(640, 480, 120);
  Pictures pair{with_noise(wall, 1, 0.5, 1), with_noise(wall, 1, 0.5, 2)};
  paste(pair, {300, 200, 70, 70, 20, [](int x, int y) { return texture(x, y, 0, 6); }});
  EXPECT_EQ(flags_of(health_of(pair[0], pair[1])), "");
  EXPECT_NEAR(map(335, 235), 20, 0.5);
}

TEST_P(Health, ANearThingIsFoundInBandsToo) {
  Pictures pair{left, right};
  paste(pair, {450, 150, 200, 200, 330, [](int x, int y) { return texture(x, y, 0, 7); }});
  options.memory_limit = 16 << 20;
  health_of(pair[0], pair[1]);
  EXPECT_EQ(map(550, 250), INFINITY);
}

TEST_P(Health, IsWrittenOnTheOutputsDevice) {
  const StereoHealth expected = health_of(left, knocked(right, 2));
  const Device device = context.device();
  const Array record(DType::uint8, {sizeof(StereoHealth)}, device);
  StereoMatcher(context, options)
      .match(copy_to(context, as_image(left), device),
             copy_to(context, as_image(knocked(right, 2)), device),
             {Array(DType::float32, {left.height, left.width}, device),
              {},
              {},
              static_cast<StereoHealth*>(record.data())});
  const Array on_host = copy_to(context, record, Device::cpu());
  const auto& health = *static_cast<const StereoHealth*>(on_host.data());
  EXPECT_EQ(health.density, expected.density);
  EXPECT_EQ(health.shift, expected.shift);
}

TEST_P(Health, AThingThatApproachesNeverVanishes) {
  for (const int disparity : {90, 129, 150, 260, 350}) {
    Pictures pair{left, right};
    paste(pair, {450, 150, 200, 200, disparity, [](int x, int y) { return texture(x, y, 0, 7); }});
    options.range = {};
    options.reach.reset();
    EXPECT_EQ(health_of(pair[0], pair[1]).too_near_share, 0);
    EXPECT_NEAR(map(550, 250), disparity, 2);

    options.range = {0, 63};
    EXPECT_NEAR(health_of(pair[0], pair[1]).too_near_share, 200.0 * 200 / left.width / left.height,
                0.02);
    EXPECT_EQ(map(550, 250), INFINITY);

    options.reach = 200;
    health_of(pair[0], pair[1]);
    EXPECT_EQ(std::isinf(map(550, 250)), disparity > 200);
  }
}

COSTVOL_RUN_ON(Health, both_devices());

}  // namespace
}  // namespace costvol::test
