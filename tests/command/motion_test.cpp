// `costvol motion`, and the evaluation of odometry and scene flow.
#include "costvol/poses.h"
#include "tests/command/command.h"
#include "tests/motion/street.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

class MotionCommand : public Command {
 protected:
  static constexpr const char* kRun =
      "motion sequences/00/image_0 sequences/00/image_1 --calib sequences/00/calib.txt "
      "--preset fast --max-disparity 31 ";
  static constexpr const char* kCameras[] = {"160 0 127.5 0 0 160 63.5 0 0 0 1 0\n",
                                             "160 0 127.5 -80 0 160 63.5 0 0 0 1 0\n"};

  static Eigen::Isometry3d pose_at(int frame) { return Street::pose(0, 0.4 * frame, frame); }

  void write_sequence() const {
    std::string rows;
    for (int frame = 0; frame < 3; ++frame) {
      const Pair images = Street().photograph(pose_at(frame), frame);
      put(folder / concat("sequences/00/image_0/00000", frame, ".png"), images.left);
      put(folder / concat("sequences/00/image_1/00000", frame, ".png"), images.right);
      rows += kitti_row(CameraMotion::Transform(pose_at(frame)));
    }
    write("sequences/00/calib.txt", concat("P0: ", kCameras[0], "P1: ", kCameras[1]));
    std::filesystem::create_directory(folder / "poses");
    write("poses/00.txt", rows);
  }
};

TEST_F(MotionCommand, WritesThePathAndEachStepsMapsUnderTheEarlierName) {
  write_sequence();
  const auto report = report_of(concat(kRun, "--poses p.txt --trajectory t.png --disparity d ",
                                       "--next-disparity n{}.png --flow f --moving m --picture p"));
  EXPECT_NEAR(report["distance"], 0.8, 0.03);
  EXPECT_LT((read_poses(folder / "p.txt").at(2).translation() - pose_at(2).translation()).norm(),
            0.03);
  EXPECT_NEAR(map_in("d/000001.pfm")(128, 110), 14.5, 0.5);
  EXPECT_NEAR(map_in("n000001.png")(128, 110), 15.7, 0.5);
  EXPECT_GT(read_flow(folder / "f/000000.flo").number(110, 128, 1), 2);
  for (const char* picture : {"t.png", "m/000001.png", "p/000001.png"})
    EXPECT_NO_THROW(read_image(folder / picture));
  EXPECT_FALSE(std::filesystem::exists(folder / "d/000002.pfm"));
}

TEST_F(MotionCommand, KeepsARowForADamagedFrameAndStepsOverIt) {
  write_sequence();
  EXPECT_THAT(refusal(kRun), HasSubstr("an output is required"));
  EXPECT_THAT(refusal(concat(kRun, "--poses sequences/00/calib.txt")), HasSubstr("overwrite"));
  EXPECT_THAT(refusal(concat(kRun, "--poses left.png")), HasSubstr("an image's"));
  write("sequences/00/image_1/000001.png", "damaged");
  const Outcome outcome = run(concat(kRun, "--poses p.txt --pose-format tum"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("1 of 3 frames failed"));
  EXPECT_THAT(contents_of(folder / "p.txt"), HasSubstr("\n000001 0 0 0 0 0 0 1\n000002 "));
  EXPECT_NEAR(read_poses(folder / "p.txt").at(2).translation().z(), 0.8, 0.04);
}

TEST_F(MotionCommand, ScoresOdometryAndWhatItSavedAlike) {
  write_sequence();
  const auto own = report_of("eval odometry . --preset fast --max-disparity 31 --save out")["all"];
  EXPECT_LT(own["step_centimetres"], 2);
  EXPECT_TRUE(own["drift_percent"].is_null());
  EXPECT_NEAR(report_of("eval odometry . --results out")["00"]["end_percent"], own["end_percent"],
              1e-6);
  EXPECT_THAT(refusal("eval odometry . --save poses"), HasSubstr("overwrite"));
}

TEST_F(MotionCommand, ScoresSceneFlowAndWhatItSavedAlike) {
  const std::filesystem::path set = folder / "kitti/training";
  for (int frame = 0; frame < 2; ++frame) {
    const Pair images = Street().photograph(pose_at(frame), frame);
    put(set / concat("image_2/000000_1", frame, ".png"), images.left);
    put(set / concat("image_3/000000_1", frame, ".png"), images.right);
  }
  std::filesystem::create_directory(set / "calib_cam_to_cam");
  write("kitti/training/calib_cam_to_cam/000000.txt",
        concat("P_rect_02: ", kCameras[0], "P_rect_03: ", kCameras[1]));
  const auto truth = [&](const char* name, int channels, const auto& value_of) {
    const Array field =
        render(Street::kWidth, Street::kHeight, channels, DType::float32, [&](int x, int y, int c) {
          const Eigen::Vector3d point = Street().seen_from(pose_at(0), x, y).point;
          return value_of(point, pose_at(1).inverse() * point, c);
        });
    const ConstView map(static_cast<const float*>(field.data()), {Street::kHeight, Street::kWidth});
    put(set / name / "000000_10.png", channels == 1 ? map : field);
  };
  using Point = const Eigen::Vector3d&;
  truth("disp_occ_0", 1, [](Point before, Point /*after*/, int /*c*/) { return 80 / before.z(); });
  truth("disp_occ_1", 1, [](Point /*before*/, Point after, int /*c*/) { return 80 / after.z(); });
  truth("flow_occ", 2, [](Point before, Point after, int c) {
    return 160 * (after[c] / after.z() - before[c] / before.z());
  });
  put(set / "obj_map/000000_10.png", render(Street::kWidth, Street::kHeight, 1, DType::uint8,
                                            [](int x, int, int) { return x / 200; }));

  const auto own =
      report_of("eval scene-flow kitti --preset fast --save out --report r.html")["totals"];
  EXPECT_LT(own["sf_all_occ"], 3);
  EXPECT_NEAR(own["sf_all_occ"],
              (200 * own["sf_bg_occ"].get<double>() + 56 * own["sf_fg_occ"].get<double>()) / 256,
              1e-6);
  EXPECT_THAT(contents_of(folder / "r.html"), HasSubstr("000000_10, D2"));
  EXPECT_EQ(report_of("eval scene-flow kitti --results out")["totals"], own);
  std::filesystem::remove(folder / "out/disp_1/000000_10.png");
  EXPECT_THAT(run("eval scene-flow kitti --results out").output, HasSubstr("no totals"));
}

TEST_F(MotionCommand, HasItsAccuracyOnKitti) {
  const char* const data = std::getenv("COSTVOL_DATA");
  if (data == nullptr || COSTVOL_SANITIZED)
    GTEST_SKIP() << "it needs COSTVOL_DATA and a quick build";
  const std::string root = concat("'", std::filesystem::absolute(data).string(), "'/");
  EXPECT_LT(report_of("eval scene-flow " + root + "kitti2015")["totals"]["sf_all_occ"], 4.5);
  const auto odometry = report_of("eval odometry " + root + "kitti-odometry")["all"];
  EXPECT_LT(odometry["step_centimetres"], 0.95);
  EXPECT_LT(odometry["step_degrees"], 0.04);
  const std::string still = root + "euroc/V1_01_easy/mav0/cam";
  EXPECT_LT(
      report_of(concat("motion ", still, "0/data ", still, "1/data --calib ", still,
                       "0/sensor.yaml --calib ", still, "1/sensor.yaml --poses p.txt"))["distance"],
      0.005);
}

}  // namespace
}  // namespace costvol::test
