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

struct Recovery {
  double median_error;  ///< Of the distance, as a share of it.
  double density;
};

// The points go back to the raw left camera's frame, where the scene is known.
Recovery recover_scene(const Context& context, const Rectification& maps, const Pair& photos) {
  DepthOptions options;
  options.transform.linear() = maps.rig.left_rotation.transpose().cast<float>();
  DepthPipeline pipeline(context, maps, options_for(Preset::accurate, {0, 63}), options);
  const Array cloud(DType::float32, pipeline.cloud_shape(kPackedXyz));
  pipeline.run(photos.left, photos.right, {{}, cloud});
  const std::int64_t pixels = element_count(pipeline.map_shape());
  std::vector<double> errors;
  for (std::int64_t i = 0; i < pixels; ++i) {
    const Eigen::Vector3d point =
        Eigen::Vector3f::Map(static_cast<const float*>(cloud.data()) + 3 * i).cast<double>();
    if (point.allFinite())
      errors.push_back(
          std::abs(point.norm() / distance_to_scene({0, 0, 0}, point.normalized()) - 1));
  }
  std::ranges::sort(errors);
  return {errors.at(errors.size() / 2),
          static_cast<double>(errors.size()) / static_cast<double>(pixels)};
}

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
