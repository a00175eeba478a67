// The command with calibrations, run as a user runs it.
#include "core/message.h"
#include "tests/command/command.h"
#include "tests/geometry/rigs.h"
#include "tests/motion/street.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Robotics : public Command {
 protected:
  Robotics() { write_calibration(); }
};

TEST_F(Robotics, WritesDepthAndACloud) {
  const std::string start = "disparity left.png right.png --calib calib.txt ";
  const Outcome outcome = run(start + "--depth d.pfm --cloud c.pcd -o disparity.pfm --check");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("Baseline 0.24 m"), HasSubstr("taken as rectified")));
  EXPECT_NEAR(map_in("d.pfm")(120, 75), 1, 0.005);
  EXPECT_NEAR(map_in("d.pfm")(30, 20), 3, 0.05);
  EXPECT_NEAR(map_in("disparity.pfm")(120, 75), kBoxDisparity, 0.1);
  EXPECT_THAT(contents_of(folder / "c.pcd"), HasSubstr("WIDTH 240\nHEIGHT 150\n"));

  EXPECT_EQ(report_of(start + "--depth d.png --max-depth 2").at("baseline"), 0.24);
  const Array millimetres = read_image(folder / "d.png");
  EXPECT_NEAR(millimetres.at<std::uint16_t>(75, 120), 1000, 5);
  EXPECT_EQ(millimetres.at<std::uint16_t>(20, 30), 0);
}

TEST_F(Robotics, WritesWhatAPlannerNeeds) {
  const Pair street = Street{Eigen::Vector3d(0, 0, 6)}.photograph(Street::pose(0, 0));
  write_png(folder / "a.png", street.left);
  write_png(folder / "b.png", street.right);
  write("street.txt",
        "cam0=[160 0 127.5; 0 160 63.5; 0 0 1]\ncam1=[160 0 127.5; 0 160 63.5; 0 0 1]\n"
        "baseline=500\nwidth=256\nheight=128\n");
  const std::string start = "disparity a.png b.png --preset fast --calib street.txt ";
  const auto report =
      report_of(start + "--scan s.csv --height h.pfm --voxels v.pcd --voxel-size 0.2");
  EXPECT_NEAR(report.at("ground_plane")[3].get<double>(), 1.6, 0.05);
  EXPECT_THAT(contents_of(folder / "s.csv"), testing::ContainsRegex("\n0,(5.9|6.0)"));
  EXPECT_NEAR(map_in("h.pfm")(128, 64), 1.6, 0.1);
  EXPECT_THAT(contents_of(folder / "v.pcd"), HasSubstr("HEIGHT 1\n"));
  EXPECT_THAT(run(start + "--height h.npy --ground-plane 0,-1,0,1").output,
              HasSubstr("is 1.000 m above"));
  EXPECT_THAT(run(start + "--scan s.csv --up 0,1,0 --max-tilt-degrees 5").errors,
              HasSubstr("no ground is seen"));

  EXPECT_THAT(refusal(start + "--height h.png"), HasSubstr(".pfm or .npy"));
  EXPECT_THAT(refusal(start + "--scan old.pfm"), HasSubstr("must be .csv"));
  EXPECT_THAT(refusal(start + "--depth old.pfm --up 0,1,0"), HasSubstr("--up needs"));
  EXPECT_THAT(refusal(start + "--depth old.pfm --min-height 1"), HasSubstr("--scan"));
  EXPECT_THAT(refusal(start + "--scan s.csv --max-height nan"), HasSubstr("max_height"));
}

TEST_F(Robotics, ReadsRawYuvFrames) {
  for (const auto& [name, image] : {std::pair{"left", pair.left}, {"right", pair.right}}) {
    const Array yuv = yuv_of(image, YuvFormat::nv12);
    const std::string frame = bytes_of(Context::cpu(1), yuv);
    write(concat(name, ".yuv"), frame);
    write(concat(name, ".raw"), frame + frame);
    write_png(folder / concat(name, ".png"), rgb_of(Context::cpu(1), yuv, YuvFormat::nv12));
  }
  const std::string options = " --preset fast --max-disparity 31 --calib calib.txt ";
  const std::string yuv = options + "--yuv nv12 --yuv-size 240x150 ";
  ASSERT_EQ(run("disparity left.png right.png --cloud png.ply" + options).status, 0);
  ASSERT_EQ(run("disparity left.yuv right.yuv --cloud one.ply" + yuv).status, 0);
  ASSERT_EQ(run("disparity left.raw right.raw --cloud many" + yuv).status, 0);
  EXPECT_TRUE(contents_of(folder / "one.ply") == contents_of(folder / "png.ply"));
  EXPECT_TRUE(contents_of(folder / "many/000001.ply") == contents_of(folder / "png.ply"));

  const std::string start = "disparity left.yuv right.yuv -o old.pfm --yuv ";
  EXPECT_THAT(refusal(start + "yuyv --yuv-size 240x150"), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal(start + "nv12"), HasSubstr("--yuv-size"));
}

TEST_F(Robotics, RefusesWhatCannotGiveDepth) {
  write_png(folder / "small.png", pair.left.slice(1, 0, 200));
  const std::string start = "disparity left.png right.png --depth old.pfm ";
  EXPECT_THAT(refusal(start), HasSubstr("need --calib"));
  EXPECT_THAT(refusal(start + "--calib left.png"), HasSubstr("left.png: it is not a text file"));
  EXPECT_THAT(
      refusal("disparity small.png small.png --depth old.pfm --calib calib.txt"),
      HasSubstr("calib.txt: the calibration is for images of 240x150, and these are 200x150"));
  for (const std::string option :
       {"--cloud c.xyz", "--calib calib.txt --calib calib.txt", "--cameras 2", "--calib-unit yard",
        "--calib-size 640", "--min-confidence 2", "--max-depth 1 --min-depth 2"}) {
    EXPECT_THAT(refusal(concat(start, "--calib calib.txt ", option)),
                HasSubstr(option.starts_with("--cloud") ? ".ply or .pcd"
                                                        : option.substr(0, option.find(' '))));
  }
}

TEST_F(Robotics, RectifiesRawImagesFirst) {
  RawRig rig = crooked_rig(Lens::fisheye);
  const Pair photos = photograph(rig);
  write_png(folder / "a.png", photos.left);
  write_png(folder / "b.png", photos.right);
  rig.translation *= 1000;
  write("rig.yml", opencv_yaml(rig));
  const auto report = report_of(
      "disparity a.png b.png --calib rig.yml --calib-unit mm --lens fisheye --depth d.pfm --check");
  EXPECT_EQ(report.at("remapped"), true);
  EXPECT_THAT(report.at("warnings"), testing::IsEmpty());
  EXPECT_NEAR(report.at("baseline"), 0.12, 0.001);
  EXPECT_GT(report.at("ssim"), 0.9);
  const Grid<float> depth = map_in("d.pfm");
  EXPECT_NEAR(*std::min_element(&depth(200, 196), &depth(340, 196)), 1.2, 0.03);
  const auto wide =
      report_of("disparity a.png b.png --calib rig.yml --lens fisheye -o d.pfm --zoom 0.6");
  EXPECT_EQ(wide.at("min_disparity"), 0);
  EXPECT_THAT(wide.at("warnings"), testing::IsEmpty());
  const auto unsaid = report_of("disparity a.png b.png --calib rig.yml -o d.pfm");
  EXPECT_THAT(unsaid.at("rectification"), HasSubstr("rectified, with a fisheye lens"));
  EXPECT_EQ(unsaid.at("baseline"), nullptr);
  EXPECT_THAT(refusal("disparity a.png b.png --calib rig.yml --depth old.pfm"),
              HasSubstr("set --calib-unit"));
  EXPECT_THAT(run("disparity left.png right.png --calib rig.yml -o d.pfm").errors,
              HasSubstr("the calibration states no size"));
}

TEST_F(Robotics, TheTenLineExampleGivesMetres) {
  program = "depth-example";
  EXPECT_NEAR(std::stod(run("calib.txt left.png right.png").output), 1, 0.005);
}

TEST_F(Robotics, ScalesACalibrationOnlyWhenTold) {
  write("calib.txt",
        "cam0=[200 0 240.5; 0 200 150.5; 0 0 1]\ncam1=[200 0 244.5; 0 200 150.5; 0 0 1]\n"
        "baseline=240\nwidth=480\nheight=300\n");
  const std::string start = "disparity left.png right.png --calib calib.txt --depth ";
  EXPECT_THAT(refusal(start + "old.pfm"), HasSubstr("480x300"));
  EXPECT_EQ(report_of(start + "z.pfm --scale-calib").at("fx"), 100);
  EXPECT_NEAR(map_in("z.pfm")(120, 75), 1, 0.005);
}

TEST_F(Robotics, ARealEurocRigLinesUp) {
  const char* const data = std::getenv("COSTVOL_DATA");
  if (data == nullptr) GTEST_SKIP() << "COSTVOL_DATA is not set";
  std::filesystem::create_directory_symlink(
      std::filesystem::absolute(data) / "euroc/V1_01_easy/mav0", folder / "mav0");
  const auto report = report_of(
      "disparity mav0/cam0/data mav0/cam1/data --calib mav0/cam0/sensor.yaml "
      "--calib mav0/cam1/sensor.yaml --depth out --preset fast");
  EXPECT_NEAR(report.at("baseline"), 0.1101, 1e-4);
  EXPECT_GT(report.at("density"), 0.7);
  EXPECT_THAT(report.at("warnings"), testing::IsEmpty());
}

}  // namespace
}  // namespace costvol::test
