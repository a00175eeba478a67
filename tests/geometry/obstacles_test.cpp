// Voxels, the ground and the scan, on exact disparity maps of made-up rooms.
#include <map>
#include <numbers>
#include <random>

#include "costvol/depth.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

using Eigen::Vector3f;
using testing::Each;
using testing::HasSubstr;
using testing::IsNan;

constexpr float kDegree = std::numbers::pi_v<float> / 180;

// In a frame on the floor below the camera, with x forward and z up.
struct Room {
  using Box = Eigen::AlignedBox3f;

  Pose camera() const {
    Pose pose = Pose::Identity();
    pose.linear() << 0, 0, 1, -1, 0, 0, 0, -1, 0;
    return Eigen::Translation3f(0, 0, camera_height) *
           Eigen::AngleAxisf(pitch * kDegree, Vector3f::UnitY()) *
           Eigen::AngleAxisf(roll * kDegree, Vector3f::UnitX()) * pose;
  }

  Grid<float> disparity() const {
    const Pose pose = camera();
    const Vector3f from = pose.translation();
    return reference::make_grid<float>(rig.size->width, rig.size->height, [&](int x, int y) {
      const Vector3f ray =
          pose.linear() *
          Eigen::Vector3d((x - rig.cx) / rig.fx, (y - rig.cy) / rig.fy, 1).cast<float>();
      float depth = ray.z() < 0 ? -from.z() / ray.z() : HUGE_VALF;
      for (const Box& box : boxes) {
        const Eigen::Array3f a = (box.min() - from).array() / ray.array();
        const Eigen::Array3f b = (box.max() - from).array() / ray.array();
        const float enters = a.min(b).maxCoeff();
        if (enters > 0 && enters <= a.max(b).minCoeff()) depth = std::min(depth, enters);
      }
      return rig.fx * rig.baseline / depth - rig.doffs;
    });
  }

  std::vector<Box> boxes = {};
  float camera_height = 0.8F;
  float pitch = 8;
  float roll = -3;
  RectifiedRig rig{200, 200, 148.3, 77.6, 0.2, 1.5, ImageSize{301, 157}};
};

// Across the view, from `left` to `right` of straight ahead.
Room::Box slab(float ahead, float left, float right, float bottom, float top) {
  return {Vector3f(ahead, right, bottom), Vector3f(ahead + 0.05F, left, top)};
}

struct Found {
  float range_at(float degrees) const {
    return scan.at(std::lround((degrees * kDegree - layout.first_bearing) / layout.bearing_step));
  }

  std::vector<float> voxels;
  std::vector<float> ground;
  std::vector<float> height;
  std::vector<float> scan;
  ScanLayout layout;
};

Found look(const Context& context, const RectifiedRig& rig, Grid<float> map,
           const DepthOptions& options = {}, Grid<float> confidence = {}) {
  const ScanLayout layout = scan_layout(rig, options);
  const auto floats = [&](const Dims& shape) {
    return Array(DType::float32, shape, context.device());
  };
  const Array outputs[] = {floats({most_voxels(rig, options), 3}), floats({4}),
                           floats({map.height, map.width}), floats({layout.bearings})};
  const Array trust =
      confidence.values.empty() ? Array() : copy_to(context, view_of(confidence), context.device());
  find_obstacles(context, rig, {copy_to(context, view_of(map), context.device()), trust},
                 {outputs[0], outputs[1], outputs[2], outputs[3]}, options);
  const auto on_host = [&](int i) { return elements_of(moved_to(context, outputs[i], {})); };
  return {on_host(0), on_host(1), on_host(2), on_host(3), layout};
}

Grid<float> roughened(Grid<float> map, float noise, double wild_share) {
  std::mt19937 random(5);
  for (float& d : map.values) {
    d += noise * (static_cast<float>(random() % 201) / 100 - 1);
    if (static_cast<double>(random() % 10'000) < wild_share * 10'000)
      d = random() % 2 == 0 ? kNone : static_cast<float>(random() % 90);
  }
  return map;
}

class Obstacles : public BackendTest {
 protected:
  Found look_at(const Room& room, const DepthOptions& options = {}) const {
    return look(context, room.rig, room.disparity(), options);
  }
};

TEST_P(Obstacles, VoxelsAreTheMeansOfTheCloudInTheOrderOfItsPixels) {
  const Room room{{slab(3, 1, -0.5, 0, 1.5)}};
  Grid<float> map = roughened(room.disparity(), 0.3F, 0.05);
  Grid<float> confidence =
      reference::grid_like<float>(map, [](int x, int y) { return (x + y) % 7 / 7.0; });
  // With sizes that are powers of two, no rounding decides a point's voxel.
  for (const auto& [size, least] : {std::pair{0.125F, 4}, {0x1p-9F, 1}, {64.0F, 2}}) {
    DepthOptions options{.max_depth = 12, .min_confidence = 0.1F, .transform = room.camera()};
    options.obstacles = {.voxel_size = size, .min_voxel_points = least};
    const Array cloud(DType::float32, {map.height, map.width, 3});
    reproject(Context::cpu(1), room.rig, {view_of(map), view_of(confidence)}, {}, cloud, options);
    std::map<std::array<float, 3>, std::size_t> index;
    std::vector<Eigen::Vector4d> sums;
    for (int i = 0; i < map.width * map.height; ++i) {
      const Vector3f point(&cloud.at<float>(i / map.width, i % map.width));
      if (point.hasNaN()) continue;
      const Vector3f voxel = (point / size).array().floor();
      const auto [entry, is_new] = index.insert({{voxel[0], voxel[1], voxel[2]}, sums.size()});
      if (is_new) sums.emplace_back(0, 0, 0, 0);
      sums[entry->second] += point.cast<double>().homogeneous();
    }
    std::erase_if(sums, [fewest = least](const Eigen::Vector4d& sum) { return sum[3] < fewest; });

    const std::vector<float> found = look(context, room.rig, map, options, confidence).voxels;
    ASSERT_EQ(count_voxels({found.data(), {std::ssize(found) / 3, 3}}), std::ssize(sums));
    EXPECT_TRUE(std::all_of(found.begin() + 3 * std::ssize(sums), found.end(),
                            [](float value) { return std::isnan(value); }));
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const Vector3f error = Vector3f(&found[3 * i]) - sums[i].hnormalized().cast<float>();
      ASSERT_LE(error.cwiseAbs().maxCoeff(), size / 128 + 2e-6) << size << " " << i;
    }
  }
}

TEST_P(Obstacles, TheGroundIsTheFloorAndNoTableOrWall) {
  Room room{{{Vector3f(0.7F, -1, 0.35F), Vector3f(2, 0.35F, 0.4F)}, slab(5, 9, -9, 0, 3)}};
  for (const float pitch : {-5.0F, 15.0F, 30.0F}) {
    room.pitch = pitch;
    const Found found = look(context, room.rig, roughened(room.disparity(), 0.3F, 0.1));
    const Vector3f up = room.camera().linear().row(2);
    EXPECT_LT((Vector3f(found.ground.data()) - up).norm(), 0.5 * kDegree) << pitch;
    EXPECT_NEAR(found.ground[3], room.camera_height, 0.03) << pitch;
  }
}

TEST_P(Obstacles, HeightsAndThePlaneAreInTheCloudsFrame) {
  const Room room{{slab(3, 1, -0.5, 0, 1.5)}};
  Grid<float> map = room.disparity();
  DepthOptions options{.max_depth = 10, .transform = room.camera()};
  const Array cloud(DType::float32, {map.height, map.width, 3});
  reproject(Context::cpu(1), room.rig, {view_of(map)}, {}, cloud, options);
  for (const bool is_given : {false, true}) {
    if (is_given) options.obstacles.ground_plane = {0, 0, 2, 0};
    const Found found = look_at(room, options);
    const float tolerance = is_given ? 1e-5F : 0.01F;
    EXPECT_THAT(found.ground,
                testing::Pointwise(testing::FloatNear(tolerance), {0.0F, 0.0F, 1.0F, 0.0F}));
    for (int i = 0; i < map.width * map.height; ++i) {
      ASSERT_THAT(found.height[i],
                  testing::NanSensitiveFloatNear(cloud.at<float>(i / map.width, i % map.width, 2),
                                                 tolerance));
    }
    const Pose pose =
        scan_pose({found.ground[0], found.ground[1], found.ground[2], found.ground[3]}, options);
    EXPECT_TRUE(pose.isApprox(Pose(Eigen::Translation3f(0, 0, room.camera_height)), tolerance));
  }
}

TEST_P(Obstacles, TheScanHasTheNearestThingBetweenTheHeights) {
  const Room room{{slab(2, 0.03F, -0.03F, 0, 3), slab(4, 1.5, -0.2F, 0, 1),  // A pole and a crate.
                   slab(3, -0.8F, -1.4F, 0, 0.1F),
                   slab(6, -2.8F, -4, 2.1F, 3)}};  // A kerb and a sign.
  const Found found = look(context, room.rig, roughened(room.disparity(), 0.1F, 0.002));
  EXPECT_FLOAT_EQ(found.layout.max_range, 40.0F / 3);
  EXPECT_NEAR(found.range_at(0), 2, 0.03);
  for (const float degrees : {3.0F, 10.0F, 18.0F})
    EXPECT_NEAR(found.range_at(degrees), 4 / std::cos(degrees * kDegree), 0.06);
  for (const float degrees : {-30.0F, -20.0F, -6.0F, 25.0F})
    EXPECT_EQ(found.range_at(degrees), HUGE_VALF) << degrees;

  const Found wider =
      look_at(room, {.obstacles = {.min_height = 0.04F, .max_height = 3, .min_scan_points = 3}});
  EXPECT_NEAR(wider.range_at(-20), 3 / std::cos(20 * kDegree), 0.06);
  EXPECT_NEAR(wider.range_at(-30), 6 / std::cos(30 * kDegree), 0.1);
}

TEST_P(Obstacles, TheScanTellsFreeFromUnknownAndTooNear) {
  const Room room{{slab(1, 0.4F, 0.2F, 0, 1)}};
  EXPECT_EQ(look_at(room, {.min_depth = 1.5F}).range_at(17), -HUGE_VALF);
  // The floor is too near as well, and is no obstacle.
  EXPECT_EQ(look_at(room, {.min_depth = 3}).range_at(0), HUGE_VALF);

  // A blank wall, a blank box that is too low to hide the horizon, and a hand on the lens.
  const Room blanks{{slab(8, 0.5, -0.5, 0, 2), slab(2, -0.5, -0.9F, 0, 0.4F)}};
  const Grid<float> open = Room().disparity();
  Grid<float> map = blanks.disparity();
  for (int i = 0; i < map.width * map.height; ++i) {
    if (map.values[i] != open.values[i]) map.values[i] = kNone;
    if (i % map.width < 30) map.values[i] = HUGE_VALF;
  }
  const Found found = look(context, room.rig, map);
  EXPECT_THAT(found.range_at(0), IsNan());
  EXPECT_THAT(found.range_at(-19), IsNan());
  EXPECT_EQ(found.range_at(10), HUGE_VALF);
  EXPECT_EQ(found.range_at(34), -HUGE_VALF);
}

TEST_P(Obstacles, WithoutAGroundAWallIsStillInTheWay) {
  const Found found = look_at({.boxes = {slab(0.8F, 9, -9, 0, 9)}, .pitch = 0, .roll = 0});
  EXPECT_THAT(found.ground, Each(IsNan()));
  EXPECT_THAT(found.height, Each(IsNan()));
  EXPECT_NEAR(found.range_at(0), 0.8, 0.02);
  EXPECT_THAT(look(context, Room().rig, {301, 157, kNone}).scan, Each(IsNan()));
}

TEST_P(Obstacles, ACameraMayLieOnItsSideOrBeStacked) {
  Room room{.boxes = {slab(3, 0.3F, -0.3F, 0, 1)}, .roll = 88};
  EXPECT_THAT(look_at(room).ground, Each(IsNan()));
  const DepthOptions options{.obstacles = {.up = {{-1, 0, 0}}}};
  for (const Mounting mounting : {Mounting::right, Mounting::above}) {
    room.rig.mounting = mounting;
    const Found found = look_at(room, options);
    EXPECT_NEAR(found.ground[3], room.camera_height, 0.01);
    EXPECT_NEAR(found.range_at(0), 3, 0.04);
    EXPECT_NEAR(found.layout.first_bearing, -21.5 * kDegree, kDegree);
  }
}

TEST_P(Obstacles, HaveTheBitsOfOneCpuThreadAtAnySize) {
  for (const ImageSize size : {ImageSize{1, 1}, {64, 3}, {256, 25}, {531, 157}}) {
    Room room{{slab(3, 1, -0.5, 0, 1.5)}};
    room.rig.size = size;
    const Grid<float> map = roughened(room.disparity(), 0.5F, 0.2);
    const Found expected = look(Context::cpu(1), room.rig, map);
    const Found found = look(context, room.rig, map);
    for (const auto output : {&Found::voxels, &Found::ground, &Found::height, &Found::scan}) {
      const auto bytes = [&](const Found& of) {
        return bytes_of(context, {(of.*output).data(), {std::ssize(of.*output)}});
      };
      EXPECT_TRUE(bytes(found) == bytes(expected)) << to_string(size);
    }
  }
}

COSTVOL_RUN_ON(Obstacles, all_backends());

TEST(ObstacleErrors, NameTheCause) {
  const Room room;
  const auto error_for = [&](const DepthOptions& options) {
    return error_from([&] { look(Context::cpu(1), room.rig, room.disparity(), options); });
  };
  EXPECT_THAT(error_for({.obstacles = {.voxel_size = 0}}), HasSubstr("voxel_size is 0"));
  EXPECT_THAT(error_for({.obstacles = {.min_height = 3}}), HasSubstr("min_height is 3"));
  EXPECT_THAT(error_for({.obstacles = {.min_scan_points = 1}}), HasSubstr("min_scan_points is 1"));
  EXPECT_THAT(error_for({.obstacles = {.up = {{0, 0, 0}}}}), HasSubstr("up has no direction"));
  EXPECT_THAT(error_for({.obstacles = {.ground_plane = {{0, 1, 0, -1}}}}),
              HasSubstr("must point up"));
  DepthOptions stretched;
  stretched.transform(0, 0) = 2;
  EXPECT_THAT(error_for(stretched), HasSubstr("must be rigid"));
  Grid<float> map = room.disparity();
  const Array scan(DType::float32, {7});
  EXPECT_THAT(error_from([&] {
                find_obstacles(Context::cpu(1), room.rig, {view_of(map)}, {.scan = scan});
              }),
              HasSubstr("scan has shape (7"));
}

using ScanFiles = FolderTest;

TEST_F(ScanFiles, HaveARowForEachBearing) {
  const float ranges[] = {-HUGE_VALF, 1.25F, -kNone, HUGE_VALF};
  write_scan(folder / "a.csv", {ranges, {4}}, {4, -kDegree, kDegree / 2, 0, 9});
  EXPECT_EQ(contents_of(folder / "a.csv"),
            "bearing_degrees,range\n-1,-inf\n-0.5,1.250\n0,nan\n0.5,inf\n");
}

}  // namespace
}  // namespace costvol::test
