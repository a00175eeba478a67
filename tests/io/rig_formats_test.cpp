// One made-up rig, as each of the usual tools writes it.
#include <Eigen/Geometry>

#include "core/message.h"
#include "costvol/opencv_rectification.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

constexpr ImageSize kWallImages{672, 376};
constexpr double kWallBaseline = 0.0830008;

struct WallFiles {
  const char* first;
  const char* second = nullptr;
};

constexpr WallFiles kWallFormats[] = {{"opencv.yml"},
                                      {"opencv-cm1.yml"},
                                      {"opencv-cml.yml"},
                                      {"opencv-projections.yml"},
                                      {"opencv-lost-projection.yml"},
                                      {"numpy.npz"},
                                      {"numpy-compressed.npz"},
                                      {"euroc-0.yaml", "euroc-1.yaml"},
                                      {"kalibr-from-imu.yaml"},
                                      {"kalibr-to-imu.yaml"},
                                      {"kitti360.txt"},
                                      {"ros-left.yaml", "ros-right.yaml"},
                                      {"ros-left-offset.yaml", "ros-right-origin.yaml"},
                                      {"ros-right-origin.yaml", "ros-left-offset.yaml"},
                                      {"ost.txt"},
                                      {"zed.conf"},
                                      {"depthai.json"},
                                      {"orb-slam.yaml"},
                                      {"vins/config.yaml"},
                                      {"basalt.json"}};

class WallRig : public FolderTest {
 protected:
  static std::filesystem::path path_of(const char* name) {
    return tests_folder() / "io/wall_rig" / name;
  }
  static std::string text_of(const char* name) { return contents_of(path_of(name)); }
  static StereoRig read(const WallFiles& files, const RigOptions& options = {}) {
    return files.second == nullptr ? read_rig(path_of(files.first), options)
                                   : read_rig(path_of(files.first), path_of(files.second), options);
  }
  StereoRig read_ros(const std::function<std::string(const std::string&)>& change) const {
    return read_rig(write("a", change(text_of("ros-left.yaml"))),
                    write("b", change(text_of("ros-right.yaml"))));
  }
};

TEST_F(WallRig, EveryFormatGivesTheSameCameras) {
  const Eigen::Vector3d turn(0.001, -0.004, 0.0005);
  for (const WallFiles& files : kWallFormats) {
    SCOPED_TRACE(files.first);
    const StereoRig rig = read(files);
    const RawRig& raw = rig.raw.value();
    EXPECT_TRUE(raw.left.matrix.isApprox(
        Eigen::Matrix3d({{452.3, 0, 338.4}, {0, 451.8, 187.6}, {0, 0, 1}}), 1e-6));
    EXPECT_TRUE(raw.right.matrix.isApprox(
        Eigen::Matrix3d({{453.1, 0, 332.9}, {0, 452.5, 188.1}, {0, 0, 1}}), 1e-6));
    EXPECT_THAT(std::vector(raw.right.distortion.begin(), raw.right.distortion.begin() + 4),
                testing::Pointwise(testing::DoubleNear(1e-8), {-0.078, 0.017, -0.0001, 0.0002}));
    EXPECT_TRUE(
        raw.rotation.isApprox(Eigen::AngleAxisd(turn.norm(), turn.normalized()).matrix(), 1e-5));
    EXPECT_TRUE(raw.translation.isApprox(Eigen::Vector3d(-0.083, 0.0002, 0.0003), 1e-4))
        << raw.translation;

    const Rectification maps = opencv::rectification_for(rig, kWallImages);
    EXPECT_NEAR(maps.rig.baseline, kWallBaseline, 1e-6);
    EXPECT_NEAR(maps.left_map.at<float>(180, 336, 0), 336, 10);
  }
}

TEST_F(WallRig, AnUnlikelyBaselineNeedsItsUnit) {
  for (const auto& [name, unit] :
       {std::pair{"opencv-millimetres.yml", 0.001}, {"opencv-squares.yml", 0.025}}) {
    EXPECT_THAT(error_from<FileError>([file = name] { read({file}); }),
                HasSubstr("set metres_per_unit"));
    EXPECT_NEAR(read({name}, {.metres_per_unit = unit}).raw->translation.norm(), kWallBaseline,
                1e-6);
  }
  for (const WallFiles& files : kWallFormats) {
    const auto baseline = [&](double unit) {
      return read(files, {.metres_per_unit = unit}).raw->translation.norm();
    };
    EXPECT_NEAR(baseline(0.5) / baseline(0.25), 2, 1e-9) << files.first;
  }
}

TEST_F(WallRig, ExtrinsicsAloneDoNotMakeImagesRectified) {
  const StereoRig rig = read({"opencv-extrinsics.yml"});
  EXPECT_THAT(error_from([&] { opencv::rectification_for(rig, kWallImages); }),
              HasSubstr("lacks their intrinsics"));
  EXPECT_NEAR(rig.as_rectified(kWallImages).rig.baseline, kWallBaseline, 1e-6);
}

TEST_F(WallRig, ALensThatCostvolLacksIsNamed) {
  for (const auto& [name, known, other] : {std::tuple{"kalibr-to-imu.yaml", "radtan", "fov"},
                                           {"basalt.json", "pinhole-radtan8", "eucm"}}) {
    const std::filesystem::path file = write("rig", with(text_of(name), known, other));
    EXPECT_THAT(error_from<FileError>([&] { read_rig(file); }),
                HasSubstr(concat(other, ", a lens model that costvol lacks")));
  }
}

TEST_F(WallRig, RosFollowsItsRegionAndBinning) {
  const StereoRig rig = read_ros([](const std::string& text) {
    return text +
           "binning_x: 2\nbinning_y: 2\nroi: {x_offset: 40, y_offset: 20, width: 600, height: "
           "300}\n";
  });
  EXPECT_EQ(rig.raw->left.size, ImageSize({300, 150}));
  EXPECT_NEAR(rig.raw->left.matrix(0, 0), 452.3 / 2, 1e-9);
  EXPECT_NEAR(rig.raw->left.matrix(0, 2), (338.4 - 40 - 0.5) / 2, 1e-9);
  EXPECT_NEAR(rig.rectified->cy, (187.945184708 - 20 - 0.5) / 2, 1e-9);
  EXPECT_NEAR(rig.rectified->baseline, kWallBaseline, 1e-6);
}

TEST_F(WallRig, RosMayNameNoModelAndMeasureFromAThirdCamera) {
  const StereoRig unnamed =
      read_ros([](const std::string& text) { return with(text, "plumb_bob", "''"); });
  EXPECT_EQ(unnamed.raw->left.lens, Lens::pinhole);
  EXPECT_FALSE(unnamed.lens_is_a_guess);

  const auto left =
      write("a", with(with(text_of("ros-right.yaml"), "-37.0", "17.0"), "right", "one"));
  const auto right =
      write("b", with(with(text_of("ros-right.yaml"), "-37.085942285", "-20"), "right", "two"));
  EXPECT_NEAR(read_rig(left, right).rectified->baseline, kWallBaseline, 1e-6);
  EXPECT_NEAR(read_rig(right, left).rectified->baseline, kWallBaseline, 1e-6);
}

TEST_F(WallRig, ZedHasASectionForEachResolution) {
  const std::string vga = text_of("zed.conf");
  const std::string hd =
      with(with(vga.substr(0, vga.find("[STEREO]")), "VGA", "HD"), "fx=45", "fx=85");
  const auto both = write("both", hd + vga + "CV_HD=0\nRX_HD=0\nRZ_HD=0\n");
  EXPECT_EQ(read_rig(both, {.images = {{1280, 720}}}).raw->left.matrix(0, 0), 852.3);
  EXPECT_EQ(read_rig(both, {.images = kWallImages}).raw->left.matrix(0, 0), 452.3);
  EXPECT_THAT(error_from<FileError>([&] { read_rig(both); }), HasSubstr("1280x720, 672x376"));

  const std::string old =
      with(with(with(vga, "Baseline", "BaseLine"), "TY=-0.2\nTZ=-0.3\n", ""), "k3=0\n", "");
  EXPECT_NEAR(read_rig(write("old", old)).raw->translation.norm(), 0.083, 1e-9);
}

TEST_F(WallRig, NumbersMayBeQuoted) {
  for (const char* quoted : {"fx=\"452.3\"", "fx='452.3'"}) {
    const auto file = write("quoted", with(text_of("zed.conf"), "fx=452.3", quoted));
    EXPECT_EQ(read_rig(file).raw->left.matrix(0, 0), 452.3);
  }
}

TEST_F(WallRig, AGapIsAnErrorAndOldLineEndsAreNot) {
  const auto error_in = [&](const std::string& text) {
    return error_from<FileError>([&] { read_rig(write("rig", text)); });
  };
  EXPECT_THAT(error_in(with(text_of("zed.conf"), "RZ_VGA", "R")), HasSubstr("RZ_VGA is missing"));
  EXPECT_THAT(error_in(with(text_of("opencv.yml"), "0.019", "null")), HasSubstr("null"));
  EXPECT_TRUE(read_rig(write("rig", with(text_of("opencv.yml"), "\n", "\r"))).raw);
}

}  // namespace
}  // namespace costvol::test
