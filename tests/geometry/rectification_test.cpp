// From raw cameras to depth, on rendered scenes.
#include "core/message.h"
#include "costvol/opencv_rectification.h"
#include "tests/geometry/rigs.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using RawCameras = BackendTest;

TEST_P(RawCameras, GiveTheScenesDepth) {
  for (const Lens lens : {Lens::pinhole, Lens::fisheye}) {
    const RawRig raw = crooked_rig(lens);
    const Pair photos = photograph(raw);
    for (const opencv::RectifyOptions& options :
         {opencv::RectifyOptions{}, {.size = {{480, 300}}, .zoom = 0.9}}) {
      const Recovery recovery =
          recover_scene(context, opencv::rectification_for({raw}, {640, 400}, options), photos);
      RecordProperty(concat("median_error_", static_cast<int>(lens), "_", options.zoom),
                     concat(recovery.median_error));
      EXPECT_LT(recovery.median_error, 0.005) << static_cast<int>(lens);
      EXPECT_GT(recovery.density, 0.8);
    }
  }
}

TEST_P(RawCameras, MayBeStacked) {
  for (const auto& [down, mounting] :
       {std::pair{0.12, Mounting::below}, {-0.12, Mounting::above}}) {
    RawRig raw = crooked_rig(Lens::pinhole);
    raw.translation = -raw.rotation * Eigen::Vector3d(0.004, down, -0.005);
    const Pair photos = photograph(raw);
    const Rectification maps = fit_rig(context, {raw}, photos.left, photos.right).rectification;
    EXPECT_EQ(maps.rig.mounting, mounting);
    EXPECT_THAT(choose_range(context, maps, photos.left, photos.right).diagnosis.scene_range.max,
                AllOf(testing::Gt(38), testing::Lt(64)));
    const Recovery recovery = recover_scene(context, maps, photos);
    EXPECT_LT(recovery.median_error, 0.005);
    EXPECT_GT(recovery.density, 0.75);
  }
}

COSTVOL_RUN_ON(RawCameras, both_devices());

TEST(Rectifying, RescalesARectifiedPairAndRefusesAnotherSize) {
  const StereoRig ideal = read_rig(samples_folder() / "Motorcycle/calib.txt");
  EXPECT_FALSE(opencv::rectification_for(ideal, {741, 500}).left_map);
  const Rectification third = opencv::rectification_for(ideal, {741, 500}, {.size = {{247, 166}}});
  EXPECT_NEAR(third.rig.doffs, 31.086 / 3, 1e-9);
  EXPECT_NEAR(third.right_map.at<float>(10, 0, 0), 1, 1e-3);
  EXPECT_THAT(error_from([] {
                opencv::rectification_for({crooked_rig(Lens::pinhole)}, {1280, 800});
              }),
              AllOf(HasSubstr("640x400"), HasSubstr("1280x800")));
}

TEST(Rectifying, FollowsImagesThatWereHalvedAndCropped) {
  const RawRig raw = crooked_rig(Lens::pinhole);
  const auto smaller_part = [](const ConstView& photo) {
    return render(260, 170, 1, DType::uint8, [&](int x, int y, int) {
      double sum = 0;
      for (int i = 0; i < 4; ++i)
        sum += photo.number(2 * (y + 10) + i / 2, 2 * (x + 50) + i % 2, 0);
      return sum / 4;
    });
  };
  const Pair photos = photograph(raw);
  const StereoRig rig = StereoRig{raw}.scaled({320, 200}).cropped(50, 10, {260, 170});
  EXPECT_LT(recover_scene(Context::cpu(), opencv::rectification_for(rig, {260, 170}),
                          {smaller_part(photos.left), smaller_part(photos.right)})
                .median_error,
            0.01);
  EXPECT_THAT(error_from([&] {
                rig.cropped(1, 0, {260, 170});
              }),
              HasSubstr("leaves the calibrated image"));
}

TEST(Rectifying, StopsWhereTheLensModelTurnsBack) {
  RawRig raw = crooked_rig(Lens::pinhole);
  raw.left.distortion = {-0.37, 0.2, 0, 0, -0.07};
  const Array map = opencv::rectification_for({raw}, {640, 400}, {.zoom = 0.4}).left_map;
  int seen = 0;
  for (int x = 1; x < 640; ++x) {
    if (std::isnan(map.at<float>(200, x, 0))) continue;
    EXPECT_FALSE(map.at<float>(200, x, 0) < map.at<float>(200, x - 1, 0) - 0.1) << x;
    ++seen;
  }
  EXPECT_NEAR(seen, 390, 30);
}

}  // namespace
}  // namespace costvol::test
