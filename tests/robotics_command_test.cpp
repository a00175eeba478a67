// The command with calibrations, folders and video, run as a user runs it.
#include "core/message.h"
#include "support/command.h"
#include "support/fields.h"
#include "support/rigs.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class Robotics : public Command {
 protected:
  Robotics() {
    write("calib.txt",
          "cam0=[100 0 120; 0 100 75; 0 0 1]\ncam1=[100 0 122; 0 100 75; 0 0 "
          "1]\nbaseline=240\nwidth=240\nheight=150\n");
  }

  // Frame i shows the texture from column 3 i on, and the right view from 5 + i further.
  static Array frame(int i, bool is_right) {
    return shifted_pair(96, 48, 3 * i + (is_right ? 5 + i : 0)).right;
  }

  void put_folders(int count) const {
    for (int i = 0; i < count; ++i) {
      put(folder / "l" / concat("f", 8 + i, ".png"), frame(i, false));
      put(folder / "r" / concat("f", 8 + i, ".png"), frame(i, true));
    }
  }

  // Uncompressed, and with no colour.
  void put_video(const char* name, int count, const std::vector<bool>& sides) const {
    const auto width = 96 * std::ssize(sides);
    std::string bytes = concat("YUV4MPEG2 W", width, " H48 F10:1 Ip A1:1 Cmono\n");
    for (int i = 0; i < count; ++i) {
      bytes += "FRAME\n";
      const Array images[] = {frame(i, false), frame(i, true)};
      for (int y = 0; y < 48; ++y) {
        for (const bool is_right : sides) bytes.append(&images[is_right ? 1 : 0].at<char>(y), 96);
      }
    }
    write(name, bytes);
  }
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

#if COSTVOL_WITH_OPENCV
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
  EXPECT_THAT(run("disparity a.png b.png --calib rig.yml -o d.pfm").errors,
              HasSubstr("--lens settles it"));
  EXPECT_THAT(run("disparity left.png right.png --calib rig.yml -o d.pfm").errors,
              HasSubstr("the calibration states no size"));
}

TEST_F(Robotics, TheTenLineExampleGivesMetres) {
  program = "depth-example";
  EXPECT_NEAR(std::stod(run("calib.txt left.png right.png").output), 1, 0.005);
}
#endif

TEST_F(Robotics, MatchesFoldersInTheOrderOfTheirNumbers) {
  put_folders(4);
  write("l/notes.txt", "not a frame");
  EXPECT_EQ(report_of("disparity l r -o out/deep --confidence 'out/c_{}.png'").at("frames"), 4);
  EXPECT_EQ(report_of("flow l -o 'out/{}.npy' --warm-start").at("frames"), 3);
  for (int i = 0; i < 4; ++i) {
    EXPECT_NEAR(map_in(concat("out/deep/f", 8 + i, ".pfm").c_str())(48, 24), 5 + i, 0.1);
    EXPECT_TRUE(fs::exists(folder / concat("out/c_f", 8 + i, ".png")));
    if (i == 3) continue;
    EXPECT_NEAR(read_flow(folder / concat("out/f", 8 + i, ".npy")).at<float>(24, 48, 0), -3, 0.1);
  }
}

TEST_F(Robotics, NamesADamagedFrameAndGoesOn) {
  put_folders(3);
  write("r/f9.png", "no image");
  const Outcome outcome = run("disparity l r -o out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("r/f9.png: it is not"), HasSubstr("1 of 3 frames failed")));
  EXPECT_TRUE(fs::exists(folder / "out/f10.pfm"));
}

TEST_F(Robotics, GoesOnAfterAFrameOfAnotherSize) {
  for (const char* name : {"1.png", "3.png"}) {
    put(folder / "l" / name, pair.left);
    put(folder / "r" / name, pair.right);
  }
  for (const char* name : {"l/2.png", "r/2.png"}) put(folder / name, frame(0, false));
  EXPECT_THAT(run("disparity l r --calib calib.txt --depth out").errors,
              HasSubstr("2: the calibration is for images of 240x150"));
  EXPECT_NEAR(map_in("out/3.pfm")(120, 75), 1, 0.005);
}

TEST_F(Robotics, RefusesSequencesThatDoNotPairUp) {
  put_folders(2);
  EXPECT_THAT(refusal("disparity l r -o old.pfm"), HasSubstr("give a folder"));
  EXPECT_THAT(refusal("disparity l r -o 'r/{}.png'"), HasSubstr("folder of the frames"));
  EXPECT_THAT(refusal("disparity l right.png -o out"),
              HasSubstr("l is a folder or a video, and right.png is not"));
  EXPECT_THAT(refusal("flow left.png -o f.flo"), HasSubstr("SECOND is needed"));
  fs::rename(folder / "r/f9.png", folder / "r/f10.png");
  EXPECT_THAT(refusal("disparity l r -o out"), HasSubstr("l has the frame 9, and r does not"));
}

TEST_F(Robotics, ReadsVideoSideBySideOrInTwoFiles) {
  put_video("both.y4m", 3, {false, true});
  if (!fs::exists(fs::read_symlink("/proc/self/exe").parent_path() / "costvol-video.so")) {
    EXPECT_THAT(refusal("disparity both.y4m -o out"), HasSubstr("video needs a build with"));
    return;
  }
  put_video("l.y4m", 3, {false});
  put_video("r.y4m", 2, {true});
  EXPECT_EQ(report_of("disparity both.y4m -o one").at("frames"), 3);
  EXPECT_NEAR(map_in("one/000002.pfm")(48, 24), 7, 0.1);
  EXPECT_THAT(run("disparity l.y4m r.y4m -o two").errors, HasSubstr("differ in length"));
  EXPECT_EQ(contents_of(folder / "two/000001.pfm"), contents_of(folder / "one/000001.pfm"));
  EXPECT_EQ(report_of("flow l.y4m -o flow").at("frames"), 2);
  EXPECT_NEAR(read_flow(folder / "flow/000001.flo").at<float>(24, 48, 0), -3, 0.1);
  write("bad.mp4", "no video");
  EXPECT_THAT(refusal("flow bad.mp4 -o out"), HasSubstr("bad.mp4: it is not a video"));
}

}  // namespace
}  // namespace costvol::test
