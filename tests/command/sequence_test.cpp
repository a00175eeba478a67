// The command with folders and video, which it reads and writes on threads of their own.
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <csignal>

#include "tests/command/sequences.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

TEST_F(Sequences, MatchesFoldersInTheOrderOfTheirNumbers) {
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

TEST_F(Sequences, NamesADamagedFrameAndGoesOn) {
  put_folders(3);
  write("r/f9.png", "no image");
  const Outcome outcome = run("disparity l r -o out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("r/f9.png: it is not"), HasSubstr("1 of 3 frames failed")));
  EXPECT_TRUE(fs::exists(folder / "out/f10.pfm"));
}

TEST_F(Sequences, NamesEachUnhealthyFrameAndGoesOn) {
  const Pair real = motorcycle_pair();
  const Array black = render(741, 500, 3, DType::uint8, [](int, int, int) { return 0; });
  const Pair frames[] = {
      {real.left, black}, real, {real.left, real.left}, {real.right, real.left}, real};
  for (int i = 0; i < std::ssize(frames); ++i) {
    put(folder / "l" / concat("f", i, ".png"), frames[i].left);
    put(folder / "r" / concat("f", i, ".png"), frames[i].right);
  }
  const Outcome outcome = run("disparity l r -o out --preset fast");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("f0: "), HasSubstr("f2: the two images are the same"),
                    HasSubstr("f3: the images look swapped"), HasSubstr("3 of 5 frames failed")));
  EXPECT_FALSE(fs::exists(folder / "out/f2.pfm"));
  EXPECT_TRUE(same_bits(map_in("out/f1.pfm"), map_in("out/f4.pfm")));

  const Outcome forced = run("disparity l r -o out --preset fast --force");
  EXPECT_EQ(forced.status, 0);
  EXPECT_THAT(forced.errors, HasSubstr("3 frames have a fault"));
  EXPECT_TRUE(fs::exists(folder / "out/f2.pfm"));
}

TEST_F(Sequences, FindsAThingThatComesNearerThanTheFirstFramesRange) {
  const Pair wall = shifted_pair(640, 240, 8, 4);
  Pictures views{as_picture(wall.left), as_picture(wall.right)};
  for (const char* name : {"f0.png", "f1.png"}) {
    put(folder / "l" / name, as_image(views[0]));
    put(folder / "r" / name, as_image(views[1]));
    paste(views, {400, 40, 160, 160, 280, [](int x, int y) { return texture(x, y, 1, 8); }});
  }
  EXPECT_EQ(report_of("disparity l r -o out").at("too_near_share"), 0);
  EXPECT_NEAR(map_in("out/f1.pfm")(480, 120), 280, 2);
  const nlohmann::json limited = report_of("disparity l r -o out --max-disparity 127");
  EXPECT_NEAR(limited.at("too_near_share").get<double>(), 0.08, 0.02);
  EXPECT_THAT(limited.at("warnings").dump(), HasSubstr("nearer than the range"));
}

TEST_F(Sequences, GoesOnAfterAFrameOfAnotherSize) {
  write_calibration();
  for (const char* name : {"1.png", "3.png"}) {
    put(folder / "l" / name, pair.left);
    put(folder / "r" / name, pair.right);
  }
  for (const char* name : {"l/2.png", "r/2.png"}) put(folder / name, frame(0, false));
  EXPECT_THAT(run("disparity l r --calib calib.txt --depth out").errors,
              HasSubstr("2: the calibration is for images of 240x150"));
  EXPECT_NEAR(map_in("out/3.pfm")(120, 75), 1, 0.005);
}

TEST_F(Sequences, RefusesSequencesThatDoNotPairUp) {
  put_folders(2);
  EXPECT_THAT(refusal("disparity l r -o old.pfm"), HasSubstr("give a folder"));
  EXPECT_THAT(refusal("disparity l r -o 'r/{}.png'"), HasSubstr("folder of the frames"));
  EXPECT_THAT(refusal("disparity l right.png -o out"),
              HasSubstr("l is a folder or a video, and right.png is not"));
  EXPECT_THAT(refusal("flow left.png -o f.flo"), HasSubstr("SECOND is needed"));
}

TEST_F(Sequences, SkipsAndNamesFramesWithoutAPartner) {
  put_folders(4);
  fs::remove(folder / "l/f9.png");
  fs::remove(folder / "r/f10.png");
  const Outcome outcome = run("disparity l r -o out");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors,
              AllOf(HasSubstr("l/f10.png has no partner"), HasSubstr("r/f9.png has no partner")));
  EXPECT_NEAR(map_in("out/f11.pfm")(48, 24), 8, 0.1);
  EXPECT_FALSE(fs::exists(folder / "out/f10.pfm"));
}

TEST_F(Sequences, NeverReplacesTheFrames) {
  put_folders(2);
  const std::string original = contents_of(folder / "l/f9.png");
  EXPECT_THAT(refusal("disparity -o out --picture l r"), HasSubstr("RIGHT is needed"));
  fs::create_directory(folder / "links");
  for (const char* name : {"f8.png", "f9.png"})
    fs::create_symlink(folder / "l" / name, folder / "links" / name);
  EXPECT_THAT(refusal("disparity links r -o 'l/{}.png'"), HasSubstr("would overwrite an input"));
  EXPECT_EQ(contents_of(folder / "l/f9.png"), original);
}

TEST_F(Sequences, ReadsVideoSideBySideOrInTwoFiles) {
  put_video("both.y4m", 3, {false, true});
  if (!has_video_module()) {
    EXPECT_THAT(refusal("disparity both.y4m --side-by-side -o out"),
                HasSubstr("video needs a build with"));
    return;
  }
  put_video("l.y4m", 3, {false});
  put_video("r.y4m", 2, {true});
  EXPECT_EQ(report_of("disparity both.y4m --side-by-side -o one").at("frames"), 3);
  EXPECT_NEAR(map_in("one/000002.pfm")(48, 24), 7, 0.1);
  EXPECT_THAT(run("disparity l.y4m r.y4m -o two").errors, HasSubstr("differ in length"));
  EXPECT_EQ(contents_of(folder / "two/000001.pfm"), contents_of(folder / "one/000001.pfm"));
  EXPECT_EQ(report_of("flow l.y4m -o flow").at("frames"), 2);
  EXPECT_NEAR(read_flow(folder / "flow/000001.flo").at<float>(24, 48, 0), -3, 0.1);
  write("bad.mp4", "no video");
  EXPECT_THAT(refusal("flow bad.mp4 -o out"), HasSubstr("bad.mp4: it is not a video"));
}

// Gives whether that many files were made in the folder that `watch` observes.
bool wait_for_files(int watch, int count) {
  pollfd ready{watch, POLLIN, 0};
  for (std::array<char, sizeof(inotify_event) + 32> one_event{}; count > 0; --count) {
    if (poll(&ready, 1, 60'000) != 1 || read(watch, one_event.data(), one_event.size()) < 0)
      return false;
  }
  return true;
}

TEST_F(Sequences, AnInterruptLeavesOnlyWholeFrames) {
  constexpr int kFrames = 500;
  for (const char* side : {"left", "right"}) {
    fs::create_directory(folder / side);
    for (int i = 0; i < kFrames; ++i) {
      fs::create_hard_link(folder / concat(side, ".png"), folder / side / concat(i, ".png"));
    }
  }
  // The first of a frame's files keeps its temporary name while the others are encoded.
  const std::string line = shell_line(
      "disparity left right --preset fast -o 'out/d{}.png' --confidence 'out/c{}.png' "
      "--right-disparity 'out/r{}.png'",
      "true");
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    fs::remove_all(folder / "out");
    fs::create_directory(folder / "out");
    const int watch = inotify_init1(IN_CLOEXEC);
    ASSERT_GE(inotify_add_watch(watch, (folder / "out").c_str(), IN_CREATE), 0);
    const pid_t child = fork();
    if (child == 0) {
      std::signal(number, SIG_DFL);
      _exit(execl("/bin/sh", "sh", "-c", line.c_str(), nullptr));
    }
    EXPECT_TRUE(wait_for_files(watch, 10));
    kill(child, number);
    int status = 0;
    waitpid(child, &status, 0);
    close(watch);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == number) << status;
    int files = 0;
    for (const fs::path& file : fs::directory_iterator(folder / "out")) {
      if (file.filename() == ".costvol") continue;
      EXPECT_EQ(file.extension(), ".png");
      EXPECT_NO_THROW(read_disparity(file));
      ++files;
    }
    EXPECT_GT(files, 0);
    EXPECT_EQ(files % 3, 0);
  }
}

}  // namespace
}  // namespace costvol::test
