// Obstacles and YUV inside the pipelines, on a rendered street.
#include "costvol/motion.h"
#include "costvol/queue.h"
#include "tests/motion/street.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

struct PlannerArrays {
  PlannerArrays(const DepthPipeline& pipeline, Device device)
      : disparity(DType::float32, pipeline.map_shape(), device),
        cloud(DType::float32, pipeline.cloud_shape(), device),
        voxels(DType::float32, pipeline.voxels_shape(), device),
        ground(DType::float32, {4}, device),
        height(DType::float32, pipeline.map_shape(), device),
        scan(DType::float32, {pipeline.scan_layout().bearings}, device) {}

  DepthOutputs outputs() const {
    return {.cloud = cloud, .disparity = disparity, .obstacles = {voxels, ground, height, scan}};
  }
  std::string bytes(const Context& context) const {
    std::string all;
    for (const Array& array : {disparity, voxels, ground, height, scan})
      all += bytes_of(context, array);
    return all;
  }

  Array disparity, cloud, voxels, ground, height, scan;
};

class Planner : public BackendTest {
 protected:
  const StereoOptions matching = options_for(Preset::fast, {0, 47});
  const Street street{Eigen::Vector3d(0, 0, 6)};
  const Pair pair = street.photograph(Street::pose(0, 0));
};

TEST_P(Planner, EveryWayToAFrameGivesTheSameObstacles) {
  DepthPipeline pipeline(context, Street::cameras(), matching);
  const PlannerArrays expected(pipeline, Device::cpu());
  pipeline.run(pair.left, pair.right, expected.outputs());
  EXPECT_NEAR(expected.ground.at<float>(1), -1, 0.001);
  EXPECT_NEAR(expected.scan.at<float>(pipeline.scan_layout().bearings / 2), 6, 0.2);
  EXPECT_GT(count_voxels(expected.voxels), 500);

  const PlannerArrays staged(pipeline, Device::cpu());
  copy(context, expected.disparity, staged.disparity);
  find_obstacles(context, pipeline.rig(), {expected.disparity}, staged.outputs().obstacles);
  EXPECT_TRUE(staged.bytes(context) == expected.bytes(context));

  // On a GPU, a queue replays a graph from a place's second frame on.
  FrameQueue queue(pipeline, {.frames = 1});
  MotionPipeline motion(context, Street::cameras(), {matching, {Preset::fast}});
  for (int frame = 0; frame < 3; ++frame) {
    const PlannerArrays queued(pipeline, context.device());
    queue.run_batch({{pair.left, pair.right, queued.outputs()}});
    EXPECT_TRUE(queued.bytes(context) == expected.bytes(context));

    const PlannerArrays tracked(motion.depth(), Device::cpu());
    StereoHealth health{};
    MotionOutputs outputs{.frame = tracked.outputs()};
    outputs.frame.health = &health;
    EXPECT_EQ(motion.run(pair.left, pair.right, outputs), frame > 0);
    EXPECT_TRUE(tracked.bytes(context) == expected.bytes(context));
    EXPECT_GT(health.density, 0.5);
  }
}

TEST_P(Planner, YuvGivesWhatItsColoursGive) {
  for (const YuvFormat format : {YuvFormat::uyvy, YuvFormat::nv12}) {
    const Pair yuv{yuv_of(pair.left, format), yuv_of(pair.right, format)};
    DepthPipeline plain(context, Street::cameras(), matching);
    const PlannerArrays expected(plain, Device::cpu());
    plain.run(rgb_of(context, yuv.left, format), rgb_of(context, yuv.right, format),
              expected.outputs());

    const DepthOptions options{.channel_order = ChannelOrder::bgr, .yuv = format};
    MotionPipeline motion(context, Street::cameras(), {.stereo = matching, .depth = options});
    const PlannerArrays found(plain, Device::cpu());
    StereoHealth health{};
    DepthOutputs outputs = found.outputs();
    outputs.health = &health;
    motion.run(yuv.left, yuv.right, {.frame = outputs});
    EXPECT_TRUE(found.bytes(context) == expected.bytes(context));
    EXPECT_TRUE(bytes_of(context, found.cloud) == bytes_of(context, expected.cloud));
    EXPECT_EQ(health.fault(), nullptr);
    motion.run(yuv.left, yuv.left, {.frame = outputs});
    EXPECT_TRUE(health.is_duplicate);

    const StereoRig rig{.rectified = Street::cameras().rig};
    const RigFit fit = fit_rig(context, rig, yuv.left, yuv.right, {.yuv = format});
    EXPECT_GE(
        choose_range(context, fit.rectification, yuv.left, yuv.right, {.yuv = format}).range.max,
        20);
  }
}

COSTVOL_RUN_ON(Planner, both_devices());

}  // namespace
}  // namespace costvol::test
