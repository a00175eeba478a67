// Files of poses, and the scores of odometry and scene flow.
#include "costvol/scene_flow_score.h"
#include "io/pose_files.h"
#include "tests/motion/street.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

TEST(Poses, ReadAlikeHoweverTheyWereSaved) {
  const Poses expected = read_poses(tests_folder() / "io/fuzz/poses/kitti");
  ASSERT_EQ(expected.size(), 2);
  EXPECT_EQ(expected[1] * Eigen::Vector3d(0, 0, 1), Eigen::Vector3d(2.5, -2, 3));
  for (const char* name : {"tum", "commas", "windows", "tabs"})
    EXPECT_TRUE(
        read_poses(tests_folder() / "io/fuzz/poses" / name).at(1).isApprox(expected[1], 1e-7));
  const CameraMotion::Transform pose(Street::pose(1, 2, 30));
  for (const std::string& row : {kitti_row(pose), tum_row("0.5", pose)})
    EXPECT_TRUE(io::parse_poses(row).at(0).isApprox(pose, 1e-10));
  EXPECT_THAT(error_from<FileError>([&] { io::parse_poses(kitti_row(pose) + "1 2 3"); }),
              testing::HasSubstr("pose 2 has 3 numbers"));
}

TEST(OdometryScore, IsKittisDrift) {
  Poses truth;
  Poses estimate;
  for (int i = 0; i <= 110; ++i) {
    truth.emplace_back(Street::pose(0, 2 * i));
    estimate.emplace_back(Street::pose(0, 2.02 * i));
  }
  const OdometryScore score = score_odometry(estimate, truth);
  // A stretch ends at the first frame beyond its length: six have 102 m, and one has 202.
  ASSERT_EQ(score.stretch_shifts.size(), 7);
  EXPECT_NEAR(score.stretch_shifts[0], 1.02, 1e-9);
  EXPECT_NEAR(score.stretch_shifts[1], 1.01, 1e-9);
  EXPECT_NEAR(score.step_shifts[50], 0.02, 1e-9);
  EXPECT_NEAR(score.end_shift / score.distance, 0.01, 1e-9);
  estimate[1] = Street::pose(0, 2, 3);
  EXPECT_NEAR(score_odometry(estimate, truth).step_turns[0], 3, 1e-9);
  EXPECT_THROW(score_odometry({}, truth), InvalidArgument);
}

TEST(SceneFlowScore, CountsAPixelWithAllThreeTruthsOnce) {
  const SceneFlowFields truth{disparity_of({{10, 10, 10, 10}}), disparity_of({{9, 9, 9, kNone}}),
                              flow_of({{1, 0, 1, 0, 1, 0, 1, 0}})};
  const SceneFlowFields estimate{disparity_of({{20, 10, 10, 20}}),
                                 disparity_of({{20, kNone, 9, 9}}),
                                 flow_of({{1, 0, 1, 0, 1, 4, 1, 0}})};
  const SceneFlowScore score = score_scene_flow(estimate, truth);
  EXPECT_EQ(score.d1.outliers, 2);
  EXPECT_EQ(score.d2.outliers, 1);
  EXPECT_EQ(score.fl.outliers, 1);
  EXPECT_EQ(score.sf.outliers, 2);
  EXPECT_EQ(score.sf.pixels, 3);
}

}  // namespace
}  // namespace costvol::test
