// Calibration files.
#include "costvol/rig.h"

#include "core/message.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string sample(const char* name) {
  return contents_of(tests_folder() / "io/fuzz/calibration" / name);
}

// All describe one rig: f = 700, a baseline of 0.5 m, and images of 640x480.
const std::string kKitti = sample("kitti.txt");
const std::string kOdometry = sample("odometry.txt");
const std::string kMiddlebury = sample("middlebury.txt");
const std::string kIntrinsics = sample("intrinsics.yml");
const std::string kExtrinsics = sample("extrinsics.xml");
const std::string kProjections = sample("projections.yml");
const std::string kReprojection = sample("reprojection.json");
const std::string kRosLeft = sample("ros-left.yaml");
const std::string kKalibr = sample("kalibr.yaml");

std::string ros_right() { return with(kRosLeft, "320, 0,", "320, -350,"); }

std::string describe(const StereoRig& rig) {
  std::ostringstream text;
  if (const auto& raw = rig.raw) {
    for (const Camera& camera : {raw->left, raw->right}) {
      text << camera.matrix << testing::PrintToString(camera.distortion)
           << to_string(camera.size.value_or(ImageSize()));
    }
    text << raw->rotation << raw->translation;
  }
  if (const auto& ideal = rig.rectified) {
    text << ideal->fx << ' ' << ideal->fy << ' ' << ideal->cx << ' ' << ideal->cy << ' '
         << ideal->baseline << ' ' << ideal->doffs << ' '
         << to_string(ideal->size.value_or(ImageSize()));
  }
  return text.str();
}

class Rigs : public FolderTest {
 protected:
  StereoRig read(const std::string& text, const std::string& other = "",
                 const RigOptions& options = {}) const {
    return other.empty() ? read_rig(write("a", text), options)
                         : read_rig(write("a", text), write("b", other), options);
  }
  std::string error_in(const std::string& text, const std::string& other = "",
                       const RigOptions& options = {}) const {
    return error_from<FileError>([&] { read(text, other, options); });
  }
};

TEST_F(Rigs, RectifiedFormatsGiveTheSameGeometry) {
  EXPECT_EQ(describe(read(kOdometry)), "700 700 320 240 0.5 0 0x0");
  EXPECT_EQ(describe(read(kOdometry, "", {.cameras = {{0, 1}}})), "700 700 320 240 0.55 0 0x0");
  EXPECT_EQ(describe(read(kMiddlebury)), "700 700 320 240 0.5 10 640x480");
  EXPECT_EQ(describe(read(kProjections)), "700 700 320 240 0.5 10 0x0");
  EXPECT_EQ(describe(read(kReprojection, "", {.size = {{640, 480}}})),
            "700 700 320 240 0.5 10 640x480");
  EXPECT_EQ(describe(read(kReprojection, "", {.metres_per_unit = 0.01})),
            "700 700 320 240 0.005 10 0x0");
}

TEST_F(Rigs, KittiIsRawOrRectifiedByTheImagesSize) {
  const StereoRig rig = read(kKitti);
  EXPECT_NEAR(rig.rectified->baseline, 0.5, 1e-12);
  EXPECT_TRUE(rig.raw->translation.isApprox(Eigen::Vector3d(-0.5, 0, 0)));
  EXPECT_TRUE(rig.raw->rotation.isIdentity());
  EXPECT_THAT(rig.raw->left.distortion, ElementsAre(-0.3, 0.1, 0.001, 0.002, -0.05));
  EXPECT_TRUE(rig.needs_rectifying({800, 600}));
  EXPECT_FALSE(rig.needs_rectifying({640, 480}));
  EXPECT_EQ(error_from([&] {
              rig.as_rectified({320, 240});
            }),
            "the calibration is for images of 640x480, and these are 320x240");
  EXPECT_EQ(read(kKitti, "", {.cameras = {{0, 1}}}).rectified->baseline, 0.55);
}

TEST_F(Rigs, OpenCvComesInOneFileOrTwo) {
  const StereoRig rig =
      read(kExtrinsics, kIntrinsics, {.metres_per_unit = 0.1, .lens = Lens::fisheye});
  EXPECT_FALSE(rig.rectified);
  EXPECT_EQ(rig.raw->right.matrix(1, 2), 301);
  EXPECT_EQ(rig.raw->left.lens, Lens::fisheye);
  EXPECT_EQ(rig.raw->left.size, ImageSize({640, 480}));
  EXPECT_NEAR(rig.raw->rotation(0, 2), std::sin(0.01), 1e-12);
  EXPECT_EQ(rig.raw->translation.x(), -0.05);
  const StereoRig whole = read(kIntrinsics + kProjections + "R1: [0, 0, 0]\nR2: [0, 0, 0]\n");
  EXPECT_EQ(whole.rectified->doffs, 10);
  EXPECT_EQ(whole.raw->translation.x(), -0.5);
}

TEST_F(Rigs, RosTakesItsFilesInEitherOrder) {
  const StereoRig rig = read(kRosLeft, with(ros_right(), "900", "905"));
  EXPECT_EQ(rig.rectified->baseline, 0.5);
  EXPECT_EQ(rig.raw->right.matrix(0, 0), 905);
  EXPECT_EQ(rig.raw->left.lens, Lens::fisheye);
  EXPECT_TRUE(rig.needs_rectifying({640, 480}));
  EXPECT_EQ(describe(read(with(ros_right(), "900", "905"), kRosLeft)), describe(rig));

  const auto ideal = [](const std::string& text) {
    return with(with(with(text, "equidistant", "plumb_bob"), "0.1, 0.01", "0, 0"),
                "900, 0, 400, 0, 901, 300", "700, 0, 320, 0, 700, 240");
  };
  EXPECT_FALSE(read(ideal(kRosLeft), ideal(ros_right())).needs_rectifying({640, 480}));
}

TEST_F(Rigs, KalibrChainsItsCameras) {
  const RawRig rig = *read(kKalibr).raw;
  EXPECT_EQ(rig.left.matrix(1, 1), 901);
  EXPECT_EQ(rig.left.lens, Lens::pinhole);
  EXPECT_EQ(rig.right.lens, Lens::fisheye);
  EXPECT_EQ(rig.translation.x(), -0.5);
  const std::string three =
      kKalibr + with(with(kKalibr.substr(kKalibr.find("cam1")), "cam1:", "cam2:"), "-0.5", "0.75");
  EXPECT_THAT(error_in(three), HasSubstr("more than two cameras; to go on, set cameras"));
  EXPECT_EQ(read(three, "", {.cameras = {{2, 0}}}).raw->translation.x(), -0.25);
}

TEST_F(Rigs, FilesAsPeopleHaveThemGiveTheSameRig) {
  const std::pair<std::string, std::string> files[] = {{kKitti, ""},
                                                       {kOdometry, ""},
                                                       {kMiddlebury, ""},
                                                       {kProjections, ""},
                                                       {kReprojection, ""},
                                                       {kIntrinsics, kExtrinsics},
                                                       {kExtrinsics, kIntrinsics},
                                                       {kRosLeft, ros_right()},
                                                       {kKalibr, ""}};
  for (const auto& [text, other] : files) {
    const std::string comment = text[0] == '<' ? "" : "# cam0=1, P2: 5\n";
    for (const std::string& variant :
         {with(text, "\n", "\r\n"), "\xEF\xBB\xBF" + text, with("\n" + text, "\n", "  \n\n"),
          with(text, " ", "  "),
          with(concat(comment, text), "\n", comment.empty() ? "\n" : concat(" ", comment)),
          text.substr(0, text.size() - 1)}) {
      EXPECT_EQ(describe(read(variant, other)), describe(read(text, other))) << variant;
    }
  }
  const auto reordered = [](const std::string& text, const char* key) {
    return text.substr(text.find(key)) + text.substr(0, text.find(key));
  };
  EXPECT_EQ(describe(read(reordered(kKitti, "R_03"))), describe(read(kKitti)));
  EXPECT_EQ(describe(read(reordered(kKalibr, "cam1"))), describe(read(kKalibr)));
  EXPECT_EQ(describe(read(with(reordered(kMiddlebury, "width"), "=", "\t= "))),
            describe(read(kMiddlebury)));
}

TEST_F(Rigs, AnIncompleteOrAmbiguousFileNamesTheKey) {
  EXPECT_THAT(error_in(with(kKitti, "D_03", "X")), HasSubstr("/a: D_03 is missing"));
  EXPECT_THAT(error_in(with(kOdometry, "P3: 700 0", "P3: 700")),
              HasSubstr("P3 has 11 numbers; it must have 12"));
  EXPECT_THAT(error_in(with(kMiddlebury, "=500", "=500,5")), HasSubstr("baseline has 2 numbers"));
  EXPECT_THAT(error_in(with(kMiddlebury, "=500", "=nan")), HasSubstr("baseline has \"nan\""));
  EXPECT_THAT(error_in(kMiddlebury + "baseline=400\n"), HasSubstr("baseline is given twice"));
  EXPECT_THAT(error_in(with(kMiddlebury, "doffs=10", "doffs=40")), HasSubstr("doffs is 40"));
  EXPECT_THAT(error_in(kIntrinsics), HasSubstr("R and T are missing"));
  EXPECT_THAT(error_in(kExtrinsics), HasSubstr("M1 is missing"));
  EXPECT_THAT(error_in(kIntrinsics + "M2: [1, 0, 1, 0, 1, 1, 0, 0, 1]\n", kExtrinsics),
              HasSubstr("M2 and K2 are both given"));
  EXPECT_THAT(error_in(with(kIntrinsics, "0.1, 0, 0 ]", "0.1, 0, 0, 0 ]"), kExtrinsics,
                       {.lens = Lens::fisheye}),
              HasSubstr("D2 has 5 coefficients"));
  EXPECT_THAT(error_in(kRosLeft), HasSubstr("give the other camera's file"));
  EXPECT_THAT(error_in(kRosLeft, with(ros_right(), "equidistant", "omni")),
              HasSubstr("second camera, distortion_model is omni"));
  EXPECT_THAT(error_in(kRosLeft, kKalibr), HasSubstr("two files must be"));
  EXPECT_THAT(error_in(with(kKalibr, "T_cn_cnm1", "T_cam_imu")),
              HasSubstr("cam0.T_cam_imu is missing"));
  EXPECT_THAT(error_in(with(kKalibr, "[1.0,", "[2,")), HasSubstr("is no rotation"));
  EXPECT_THAT(error_in(kMiddlebury, "", {.size = {{64, 48}}}),
              AllOf(HasSubstr("640x480"), HasSubstr("64x48")));
}

TEST_F(Rigs, CamerasAreSideBySideOrStacked) {
  EXPECT_THAT(error_in(with(kMiddlebury, "=500", "=0")),
              HasSubstr("baseline gives a baseline of zero"));
  EXPECT_THAT(error_in(kRosLeft, kRosLeft),
              HasSubstr("projection_matrix gives a baseline of zero"));
  const std::string level = with(kProjections, "330", "320");
  for (const auto& [shift, mounting] :
       {std::pair{"-350", Mounting::below}, {"350", Mounting::above}}) {
    const RectifiedRig stacked =
        *read(with(level, "-350, 0, 700, 240, 0", concat("0, 0, 700, 240, ", shift))).rectified;
    EXPECT_EQ(stacked.mounting, mounting);
    EXPECT_EQ(stacked.baseline, 0.5);
  }
  EXPECT_THAT(error_in(with(kKalibr, "-0.5", "0.5")), HasSubstr("swapped"));
}

TEST_F(Rigs, WhatIsNoCalibrationIsAnError) {
  EXPECT_THAT(error_in("hello"), HasSubstr("no calibration that costvol knows"));
  EXPECT_THAT(error_in("a: [1, 2"), HasSubstr("as YAML"));
  EXPECT_THAT(error_in("a: &x [*x]"), HasSubstr("too deep"));
  EXPECT_THAT(error_in("a: 1\n---\n,"), HasSubstr("line 3 is wrong"));
  std::string crowded;
  while (crowded.size() < 1 << 20) crowded += "- 1\n";
  EXPECT_THAT(error_in(crowded), HasSubstr("too large"));
  EXPECT_THAT(error_in("\xFF\xFE" + kMiddlebury), HasSubstr("UTF-16"));
  EXPECT_THAT(error_in(std::string(5 << 20, ' ')), HasSubstr("larger than 4.0 MiB"));
  for (const std::string& text :
       {kExtrinsics, kKalibr.substr(0, kKalibr.rfind("distortion_coeffs")),
        kReprojection.substr(0, 90)}) {
    for (std::size_t length = 0; length <= text.size(); ++length) {
      EXPECT_THROW(read(text.substr(0, length)), FileError) << length;
    }
  }
}

}  // namespace
}  // namespace costvol::test
