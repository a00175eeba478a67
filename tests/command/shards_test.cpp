// --shard and --resume, whose files must be those of one whole run.
#include <map>

#include "tests/command/sequences.h"

namespace costvol::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Shards : public Sequences {
 protected:
  std::map<std::string, std::string> files_in(const char* name) const {
    std::map<std::string, std::string> files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder / name)) {
      if (file.filename() != ".costvol") files[file.filename()] = contents_of(file);
    }
    return files;
  }

  // All at once, into one folder. Gives the sum of a key of their reports.
  int run_three_shards(const std::string& arguments, const char* key) const {
    std::string line;
    for (int k = 0; k < 3; ++k)
      line += "(" + shell_line(concat(arguments, " --json --shard ", k, "/3 >report", k), "true") +
              ") & ";
    EXPECT_EQ(std::system((line + "wait").c_str()), 0);
    int sum = 0;
    for (int k = 0; k < 3; ++k)
      sum += nlohmann::json::parse(contents_of(folder / concat("report", k))).at(key).get<int>();
    return sum;
  }

  // As "written, skipped".
  std::string resumed(const std::string& arguments) const {
    const nlohmann::json report = report_of(arguments + " --resume");
    return concat(report.at("frames"), ", ", report.at("skipped_frames"));
  }

  const std::string stereo = "disparity l r --preset fast --device cpu ";
  const std::string flow = "flow l --preset fast --device cpu ";
};

TEST_F(Shards, AllTakeTheirRangeFromTheFirstSoundFrame) {
  put_folders(5);
  write("r/f8.png", "no image");
  // On its own, this one would get a wider range, and so other colours.
  put(folder / "l/f11.png", shifted_pair(200, 48, 60).left);
  put(folder / "r/f11.png", shifted_pair(200, 48, 60).right);
  EXPECT_EQ(run(stereo + "-o one --picture one").status, 1);
  EXPECT_EQ(run_three_shards(stereo + "-o many --picture many", "failed_frames"), 1);
  EXPECT_EQ(files_in("one").size(), 8);
  EXPECT_TRUE(files_in("many") == files_in("one"));

  put(folder / "r/f8.png", frame(0, true));
  EXPECT_EQ(resumed(stereo + "-o many --picture many"), "1, 4");
}

TEST_F(Shards, KeepTheGuessesOfFlow) {
  put_folders(5);
  ASSERT_EQ(write_flow(folder / "guess.flo",
                       render(96, 48, 2, DType::float32, [](int, int, int) { return 9; })),
            0);
  for (const std::string guess : {"--initial guess.flo", "--warm-start"}) {
    EXPECT_EQ(report_of(flow + guess + " -o one").at("frames"), 4);
    EXPECT_EQ(run_three_shards(flow + guess + " -o many", "frames"), 4);
    EXPECT_TRUE(files_in("many") == files_in("one")) << guess;
  }
  std::filesystem::remove(folder / "many/f10.flo");
  EXPECT_EQ(resumed(flow + "--warm-start -o many"), "1, 3");
  EXPECT_TRUE(files_in("many") == files_in("one"));
  // What follows a frame that has changed is no longer right.
  put(folder / "l/f10.png", frame(7, false));
  EXPECT_EQ(resumed(flow + "--warm-start -o many"), "3, 1");
}

TEST_F(Shards, SplitAndResumeAVideo) {
  if (!has_video_module()) GTEST_SKIP() << "this build reads no video";
  put_video("both.y4m", 5, {false, true});
  const std::string video = "disparity both.y4m --side-by-side --preset fast --device cpu ";
  EXPECT_EQ(report_of(video + "-o one").at("frames"), 5);
  EXPECT_EQ(report_of(video + "-o many --shard 2/2").at("frames"), 2);
  EXPECT_TRUE(files_in("many").contains("000003.pfm"));
  EXPECT_EQ(resumed(video + "-o many"), "3, 2");
  EXPECT_TRUE(files_in("many") == files_in("one"));
}

TEST_F(Shards, ResumingMakesWhatIsMissingCutShortOrNotVouchedFor) {
  put_folders(5);
  const std::string line = stereo + "-o out --confidence 'out/c{}.png'";
  EXPECT_EQ(resumed(line), "5, 0");
  const auto whole = files_in("out");
  std::filesystem::remove(folder / "out/cf9.png");
  std::filesystem::resize_file(folder / "out/f11.pfm", 1000);
  EXPECT_EQ(resumed(line + " --threads 1 --cost census"), "2, 3");
  EXPECT_TRUE(files_in("out") == whole);
  EXPECT_THAT(run(line + " --resume").output, HasSubstr("Skipped 5 complete frames"));

  // As if a run had been killed while it noted its last frame.
  const std::filesystem::path journal =
      *std::filesystem::directory_iterator(folder / "out/.costvol/c{}.png");
  std::filesystem::resize_file(journal, contents_of(journal).find('\n') + 10);
  EXPECT_EQ(resumed(line), "5, 0");
  EXPECT_EQ(resumed(line), "0, 5");
}

TEST_F(Shards, ResumingRefusesWhatWasMadeOtherwise) {
  put_folders(3);
  write("rig.txt",
        "cam0=[100 0 48; 0 100 24; 0 0 1]\ncam1=[100 0 48; 0 100 24; 0 0 "
        "1]\nbaseline=240\nwidth=96\nheight=48\ndoffs=0\n");
  const std::string line = stereo + "--calib rig.txt --depth out";
  ASSERT_EQ(run(line).status, 0);
  const auto whole = files_in("out");
  EXPECT_THAT(refusal(line + " --resume --speckle-size 7"),
              AllOf(HasSubstr("out/{}.pfm were made with"), HasSubstr("has --speckle-size 7")));
  EXPECT_THAT(refusal(line + " --resume --fill"), HasSubstr("no --fill, and this run has --fill;"));
  EXPECT_THAT(refusal(stereo + "--calib rig.txt -o out --resume"), HasSubstr("the output --depth"));
  put(folder / "l/f8.png", frame(1, false));
  put(folder / "r/f8.png", frame(1, true));
  EXPECT_THAT(refusal(line + " --resume"), HasSubstr("the images of frame f8"));
  write("rig.txt", with(contents_of(folder / "rig.txt"), "240", "250"));
  EXPECT_THAT(refusal(line + " --resume"), HasSubstr("made with --calib"));
  EXPECT_TRUE(files_in("out") == whole);

  // The rest of the old files must not pass for those of a run that has replaced only some.
  ASSERT_EQ(run(line + " --shard 1/3").status, 0);
  EXPECT_EQ(resumed(line), "2, 1");
  std::filesystem::remove_all(folder / "out/.costvol");
  EXPECT_THAT(refusal(line + " --resume"), HasSubstr("have no record"));
}

TEST_F(Shards, OneMayBeEmptyButMustExist) {
  put_folders(2);
  EXPECT_EQ(report_of(stereo + "-o out --shard 3/3").at("frames"), 0);
  for (const std::string shard : {"4/3", "0/0", "2", "1/x", "1/2/3"})
    EXPECT_THAT(refusal(stereo + "-o out --shard " + shard), HasSubstr(shard + " is not K/N"));
  EXPECT_THAT(refusal("flow left.png right.png -o f.flo --resume"), HasSubstr("for folders"));
}

}  // namespace
}  // namespace costvol::test
