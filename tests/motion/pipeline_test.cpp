// The camera's motion, scene flow and the mask, on a rendered street.
#include "tests/motion/street.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

using Fault = CameraMotion::Fault;
using testing::HasSubstr;

struct SceneMaps {
  static Array map(int channels = 0, DType dtype = DType::float32) {
    Dims shape{Street::kHeight, Street::kWidth};
    if (channels > 0) shape.push_back(channels);
    return {dtype, shape};
  }
  MotionOutputs outputs() const { return {disparity, flow, next_disparity, motion, moving}; }
  Eigen::Vector3d motion_at(int x, int y) const {
    return Eigen::Vector3f::Map(&motion.at<float>(y, x, 0)).cast<double>();
  }

  Array disparity = map();
  Array flow = map(2);
  Array next_disparity = map();
  Array motion = map(3);
  Array moving = map(0, DType::uint8);
};

template <class Holds>
double share_of_pixels(const Holds& holds) {
  int count = 0;
  for (int i = 0; i < Street::kWidth * Street::kHeight; ++i)
    count += holds(i % Street::kWidth, i / Street::kWidth) ? 1 : 0;
  return count / double{Street::kWidth * Street::kHeight};
}

void expect_pose(const Eigen::Isometry3d& found, const Eigen::Isometry3d& expected, double metres,
                 double radians) {
  const Eigen::Isometry3d error = expected.inverse() * found;
  EXPECT_LT(error.translation().norm(), metres);
  EXPECT_LT(Eigen::AngleAxisd(error.linear()).angle(), radians);
}

class Motion : public BackendTest {
 protected:
  static MotionPipeline pipeline_on(const Context& where, Preset preset, bool removes = false) {
    return {where, Street::cameras(), {options_for(preset, {0, 31}), {preset}, removes}};
  }
  static CameraMotion take(MotionPipeline& pipeline, const Pair& pair,
                           const MotionOutputs& outputs = {}) {
    pipeline.run(pair.left, pair.right, outputs);
    return pipeline.camera();
  }

  Street street;
  SceneMaps maps;
};

TEST_P(Motion, GivesTheStepAndTheStillWorldsFlowEvenWhereItLeavesTheFrame) {
  MotionPipeline pipeline = pipeline_on(context, Preset::accurate);
  const Pair first = street.photograph(Street::pose(0, 0));
  EXPECT_FALSE(pipeline.run(first.left, first.right, maps.outputs()));
  EXPECT_EQ(pipeline.camera().fault, Fault::no_step_yet);
  const Eigen::Isometry3d step = Street::pose(0.1, 0.6, 2);
  const CameraMotion camera = take(pipeline, street.photograph(step, 1), maps.outputs());
  ASSERT_TRUE(camera.is_known());
  expect_pose(camera.step(), step, 0.015, 0.001);
  EXPECT_GT(camera.inlier_share, 0.9);
  const double sigma = std::sqrt(camera.covariance.topLeftCorner<3, 3>().trace());
  EXPECT_LT((camera.step().translation() - step.translation()).norm(), 3 * sigma);
  EXPECT_LT(sigma, 0.05);

  const RectifiedRig& rig = pipeline.rig();
  const auto before = [&](int x, int y) {
    return street.seen_from(Street::pose(0, 0), x, y).point;
  };
  EXPECT_GT(share_of_pixels([&](int x, int y) {
              const Eigen::Vector3d after = step.inverse() * before(x, y);
              return std::hypot(
                         x + maps.flow.number(y, x, 0) - rig.cx - rig.fx * after.x() / after.z(),
                         y + maps.flow.number(y, x, 1) - rig.cy - rig.fy * after.y() / after.z()) <
                     2;
            }),
            0.97);
  EXPECT_GT(
      share_of_pixels([&](int x, int y) {
        const Eigen::Vector3d after = step.inverse() * before(x, y);
        return std::abs(maps.next_disparity.number(y, x) - rig.fx * rig.baseline / after.z()) < 1 &&
               (maps.motion_at(x, y) - (after - before(x, y))).norm() < 0.15;
      }),
      0.85);
  EXPECT_LT(share_of_pixels([&](int x, int y) { return maps.moving.number(y, x) != 0; }), 0.01);
}

TEST_P(Motion, StandsStillAndTurnsOnTheSpot) {
  MotionPipeline pipeline = pipeline_on(context, Preset::fast);
  for (int frame = 0; frame < 6; ++frame)
    take(pipeline, street.photograph(Street::pose(0, 0), frame));
  EXPECT_TRUE(pipeline.camera().is_known());
  expect_pose(pipeline.camera().pose(), Street::pose(0, 0), 0.003, 0.0003);
  for (const double degrees : {4, 8})
    take(pipeline, street.photograph(Street::pose(0, 0, degrees)));
  expect_pose(pipeline.camera().pose(), Street::pose(0, 0, 8), 0.03, 0.003);
  pipeline.reset();
  take(pipeline, street.photograph(Street::pose(0, 0, 4)));
  expect_pose(take(pipeline, street.photograph(Street::pose(0, 0, 8))).pose(),
              Street::pose(0, 0, 4), 0.02, 0.002);
}

TEST_P(Motion, DoesNotTakeALorryForTheWorld) {
  MotionPipeline pipeline = pipeline_on(context, Preset::accurate, true);
  const Eigen::Vector3d way(0.2, 0, 0.5);
  const Street before{Eigen::Vector3d(0, 0, 4.3)};
  const auto is_lorry = [&](int x, int y) {
    return before.seen_from(Street::pose(0, 0), x, y).is_lorry;
  };
  const double lorry_share = share_of_pixels(is_lorry);
  ASSERT_GT(lorry_share, 0.4);
  take(pipeline, before.photograph(Street::pose(0, 0)));
  const Pair later = Street{*before.lorry + way}.photograph(Street::pose(0, 0.4), 1);
  expect_pose(take(pipeline, later, maps.outputs()).step(), Street::pose(0, 0.4), 0.03, 0.002);
  EXPECT_LT(share_of_pixels(
                [&](int x, int y) { return (maps.moving.number(y, x) != 0) != is_lorry(x, y); }),
            0.06);
  EXPECT_GT(
      share_of_pixels([&](int x, int y) { return (maps.motion_at(x, y) - way).norm() < 0.12; }),
      0.85 * lorry_share);
  EXPECT_EQ(maps.motion_at(30, 100).norm(), 0);
}

TEST_P(Motion, KnowsNoStepOverABadFrameAndThenRecovers) {
  MotionPipeline pipeline = pipeline_on(context, Preset::fast);
  const Pair first = street.photograph(Street::pose(0, 0));
  const Pair second = street.photograph(Street::pose(0.3, 0.3, 1), 1);
  const auto flat = [](double level, double noise, int seed) {
    return render(
        Street::kWidth, Street::kHeight, 1, DType::uint8,
        [&](int x, int y, int /*channel*/) { return level + noise * texture(x, y, seed, 1); });
  };
  const std::pair<const char*, Pair> hazards[] = {
      {"blank", {flat(200, 0, 0), flat(200, 0, 0)}},
      {"dark", {flat(1, 0.02, 1), flat(1, 0.02, 2)}},
      {"repeated", second},
      {"the left camera drops a frame", {second.left, first.right}},
      {"the right camera drops a frame", {first.left, second.right}},
      {"cut", Street{.seed = 7}.photograph(Street::pose(2, 9, 20))}};
  take(pipeline, first);
  take(pipeline, second);
  for (const auto& [name, pair] : hazards) {
    SCOPED_TRACE(name);
    const Eigen::Isometry3d pose = pipeline.camera().pose();
    const CameraMotion camera = take(pipeline, pair, maps.outputs());
    EXPECT_FALSE(camera.is_known());
    EXPECT_EQ(camera.covariance(2, 2), HUGE_VAL);
    expect_pose(camera.pose(), pose, 1e-9, 1e-6);
    EXPECT_EQ(share_of_pixels([&](int x, int y) { return maps.moving.number(y, x) != 0; }), 0);
    take(pipeline, first);
    expect_pose(take(pipeline, second).step(), Street::pose(0.3, 0.3, 1), 0.03, 0.002);
  }
}

TEST_P(Motion, HasTheBitsOfOneCpuThreadAndRefusesOtherSizes) {
  MotionPipeline pipeline = pipeline_on(context, Preset::fast);
  MotionPipeline plain = pipeline_on(Context::cpu(1), Preset::fast);
  const SceneMaps expected;
  for (const double z : {0.0, 0.4}) {
    const Pair pair = Street{Eigen::Vector3d(z, 0, 7)}.photograph(Street::pose(0, z, z));
    EXPECT_TRUE(take(pipeline, pair, maps.outputs()).pose().matrix() ==
                take(plain, pair, expected.outputs()).pose().matrix());
    EXPECT_THAT(error_from([&] { take(pipeline, shifted_pair(64, 32, 3)); }), HasSubstr("64x32"));
    EXPECT_THAT(error_from([&] { take(pipeline, pair, {.flow = maps.motion}); }),
                HasSubstr("motion: flow has shape"));
  }
  for (const auto map : {&SceneMaps::disparity, &SceneMaps::flow, &SceneMaps::next_disparity,
                         &SceneMaps::motion, &SceneMaps::moving}) {
    EXPECT_TRUE(bytes_of(context, maps.*map) == bytes_of(context, expected.*map));
  }
}

COSTVOL_RUN_ON(Motion, both_devices());

}  // namespace
}  // namespace costvol::test
