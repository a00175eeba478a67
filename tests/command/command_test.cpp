// The costvol command and the example, run as a user runs them.
#include "tests/command/command.h"

#include <cmath>

#include "costvol/system.h"
#include "tests/flow/scenes.h"
#include "tests/support/backends.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

TEST_F(Command, TakesOtherWeights) {
  const std::string weights =
      " --weights " + (samples_folder() / "weights/stereo.weights").string();
  ASSERT_EQ(run("disparity left.png right.png -o usual.pfm").status, 0);
  ASSERT_EQ(run("disparity left.png right.png -o own.pfm" + weights).status, 0);
  EXPECT_EQ(contents_of(folder / "own.pfm"), contents_of(folder / "usual.pfm"));
  EXPECT_THAT(refusal("flow left.png right.png -o f.flo" + weights),
              HasSubstr("for stereo, not for flow"));
}

TEST_F(Command, WritesWhatTheLibraryComputes) {
  const Outcome outcome =
      run("disparity left.png right.png -o d.pfm --confidence c.npy --right-disparity r.npy "
          "--preset fast "
          "--min-disparity -4 --max-disparity 22 --fill --threads 1 --repeat 3 --json");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.errors, "");
  StereoOptions options = options_for(Preset::fast, {-4, 22});
  options.fill = true;
  const StereoResult expected = match(Context::cpu(), options, pair);
  EXPECT_TRUE(same_bits(map_in("d.pfm"), expected.disparity));
  EXPECT_TRUE(same_bits(map_in("c.npy"), expected.confidence));
  EXPECT_TRUE(same_bits(map_in("r.npy"), expected.right_disparity));

  const auto report = nlohmann::json::parse(outcome.output);
  EXPECT_GT(report.at("compute_ms"), 0);
  EXPECT_EQ(report.at("density"), 1);
  EXPECT_EQ(report.at("min_disparity"), -4);
  EXPECT_EQ(report.at("max_disparity"), 22);
  EXPECT_EQ(report.at("range_estimated"), false);
  EXPECT_EQ(report.at("device"), to_string(Context::automatic().device()));
}

TEST_F(Command, MatchesWithTheCostThatIsAskedFor) {
  const std::string start = "disparity left.png right.png -o d.pfm --max-disparity 30 --cost ";
  for (const auto& [name, cost] : {std::pair{"census", MatchingCost::census},
                                   {"abs-diff", MatchingCost::abs_diff},
                                   {"multiply", MatchingCost::multiply},
                                   {"subtract", MatchingCost::subtract}}) {
    const Outcome outcome = run(start + name + " --json");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(nlohmann::json::parse(outcome.output).at("cost"), name);
    StereoOptions options = options_for(Preset::accurate, {0, 30});
    options.cost = cost;
    EXPECT_TRUE(same_bits(map_in("d.pfm"), match(Context::cpu(), options, pair).disparity));
  }
  EXPECT_THAT(refusal(start + "sad"), AllOf(HasSubstr("--cost"), HasSubstr("abs-diff")));
}

TEST_F(Command, HasAFlagForEachStereoOption) {
  const Pair real = motorcycle_pair();
  write_png(folder / "left.png", real.left);
  write_png(folder / "right.png", real.right);
  const auto differs_as_in_the_library = [&](const std::string& flag, auto change) {
    StereoOptions options = options_for(Preset::fast, {0, 30});
    const Grid<float> usual = match(Context::cpu(), options, real).disparity;
    change(options);
    const Grid<float> expected = match(Context::cpu(), options, real).disparity;
    EXPECT_EQ(run("disparity left.png right.png -o d.pfm --preset fast --max-disparity 30 " + flag)
                  .status,
              0);
    // A PFM has one mark for too near and for no value.
    const auto stored = reference::grid_like<float>(
        expected, [&](int x, int y) { return std::isinf(expected(x, y)) ? NAN : expected(x, y); });
    EXPECT_TRUE(same_bits(map_in("d.pfm"), stored)) << flag;
    EXPECT_FALSE(same_bits(usual, expected)) << flag;
  };
  differs_as_in_the_library("--step-penalty 3", [](auto& options) { options.step_penalty = 3; });
  differs_as_in_the_library("--jump-penalty 30", [](auto& options) { options.jump_penalty = 30; });
  differs_as_in_the_library("--uniqueness-percent 90",
                            [](auto& options) { options.uniqueness_percent = 90; });
  differs_as_in_the_library("--left-right-tolerance -1",
                            [](auto& options) { options.left_right_tolerance = -1; });
  differs_as_in_the_library("--speckle-size 2000",
                            [](auto& options) { options.speckle_size = 2000; });
  differs_as_in_the_library("--no-require-evidence",
                            [](auto& options) { options.require_evidence = false; });
  differs_as_in_the_library("--reach 100", [](auto& options) { options.reach = 100; });
}

TEST_F(Command, ReportsTheDriftThatItCorrects) {
  const Pair real = motorcycle_pair();
  write_png(folder / "left.png", real.left);
  write_png(folder / "right.png", as_image(knocked(as_picture(real.right), 2)));
  const std::string line = "disparity left.png right.png -o d.pfm --preset fast";
  EXPECT_NEAR(report_of(line).at("shift").get<double>(), 2, 0.2);
  EXPECT_THAT(run(line).output, HasSubstr("Corrected the right image for a shift of"));
  EXPECT_EQ(report_of(line + " --no-correct-drift --force").at("shift"), 0);
}

TEST_F(Command, FindsTheRangeAndSaysSo) {
  const Outcome outcome = run("disparity left.png right.png -o d.png --device cpu");
  EXPECT_THAT(outcome.output, testing::ContainsRegex("range 0 to 120, found by a coarse match"));
  EXPECT_EQ(outcome.errors, "");
  EXPECT_NEAR(map_in("d.png")(120, 75), kBoxDisparity, 0.1);
  EXPECT_THAT(run("disparity left.png right.png -o d.png --min-disparity 2").output,
              testing::ContainsRegex("range 2 to 120, found"));
}

TEST_F(Command, KeepsToAMemoryLimit) {
  const Outcome outcome =
      run("disparity left.png right.png -o d.png --memory-limit 4.5MiB --max-disparity 024 --json");
  EXPECT_EQ(nlohmann::json::parse(outcome.output).at("max_disparity"), 24);
  EXPECT_EQ(nlohmann::json::parse(outcome.output).at("memory_bytes"), 9 << 19);
}

TEST_F(Command, DrawsAPictureAndLoadsOpenCvOnlyForARareFormat) {
  write_calibration();
  const auto loads_opencv = [&](const std::string& picture) {
    const Outcome outcome =
        run("disparity left.png right.png -o d.png --preset fast --calib calib.txt --picture " +
                picture,
            "export LD_DEBUG=files");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.errors, HasSubstr("file=libc.so"));
    return outcome.errors.find("libopencv") != std::string::npos;
  };
  for (const char* picture : {"p.png", "p.JPG"}) {
    EXPECT_FALSE(loads_opencv(picture));
    EXPECT_GT(read_image(folder / picture).shape()[0], 150);
  }
  if (COSTVOL_WITH_OPENCV != 0) {
    EXPECT_TRUE(loads_opencv("p.ppm"));
    EXPECT_EQ(to_png(read_image(folder / "p.ppm")), contents_of(folder / "p.png"));
  }
  EXPECT_THAT(refusal("disparity left.png right.png -o old.pfm --picture p.txt"),
              HasSubstr("p.txt"));
}

TEST_F(Command, WarnsAndCarriesOn) {
  write_png(folder / "high.png", pair.left.slice(0, 3, 150));
  write_png(folder / "low.png", pair.right.slice(0, 0, 147));
  const std::pair<const char*, const char*> cases[] = {
      {"right.png left.png -o d.pfm --force", "swapped"},
      {"left.png right.png -o d.pfm --white-level 1e20 --force", "blank"},
      {"high.png low.png -o d.pfm", "3 rows apart"},
      {"left.png right.png -o d.pfm --max-disparity 15", "nearer than the range"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run(std::string("disparity --json ") + arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.errors, AllOf(HasSubstr("warning"), HasSubstr(cause)));
    EXPECT_EQ(nlohmann::json::parse(outcome.output).at("warnings").size(), 1);
  }
}

TEST_F(Command, RefusesBadFiles) {
  write_png(folder / "small.png", pair.right.slice(1, 0, 200));
  write("cut.png", contents_of(folder / "left.png").substr(0, 999));
  write("cut.pgm", "P5 100 100 255\nabc");
  EXPECT_THAT(refusal("disparity absent.png right.png -o old.pfm"),
              HasSubstr("absent.png: cannot read: No such file"));
  EXPECT_THAT(refusal("disparity left.png cut.png -o old.pfm"), HasSubstr("cut.png: damaged PNG"));
  EXPECT_THAT(refusal("disparity cut.pgm right.png -o old.pfm"),
              HasSubstr("cut.pgm: the file ends early"));
  EXPECT_THAT(refusal("disparity left.png small.png -o old.pfm"),
              HasSubstr("left.png is 240x150 and small.png is 200x150"));
  EXPECT_THAT(refusal("disparity left.png right.png -o d.jpg"),
              HasSubstr("d.jpg: cannot write: the extension"));
  EXPECT_THAT(refusal("disparity left.png right.png -o old.pfm --confidence absent/c.pfm"),
              HasSubstr("absent/c.pfm: cannot write"));
  EXPECT_THAT(refusal("disparity left.png right.png -o ./left.png"),
              HasSubstr("would overwrite an input"));
  EXPECT_THAT(refusal("disparity left.png right.png -o new.pfm --confidence ./new.pfm"),
              HasSubstr("the same file"));
  EXPECT_THAT(refusal("disparity left.png right.png -o old.pfm", "ulimit -f 8"),
              HasSubstr("old.pfm: cannot write: File too large"));
  // The confidence would fit, and must not appear without the disparity.
  EXPECT_THAT(
      refusal("disparity left.png right.png -o old.pfm --confidence c.png", "ulimit -f 200"),
      HasSubstr("old.pfm: cannot write"));
}

TEST_F(Command, RefusesBadOptions) {
  for (const std::string option :
       {"--preset quick", "--max-disparity ten", "--max-disparity 3.5", "--max-disparity -3",
        "--min-disparity 99999999999", "--device gpu", "--device cuda:x", "--device cuda:99",
        "--threads -1", "--repeat 0", "--white-level 0", "--white-level nan", "--memory-limit 1KiB",
        "--memory-limit 0", "--memory-limit lots", "--nonsense"}) {
    EXPECT_THAT(refusal("disparity left.png right.png -o old.pfm " + option),
                HasSubstr(option.substr(0, option.find(' '))));
  }
  EXPECT_THAT(refusal("disparity left.png right.png"), HasSubstr("--output"));
  EXPECT_THAT(refusal("dispartiy"), HasSubstr("dispartiy"));
  EXPECT_THAT(refusal(""), HasSubstr("command"));
}

TEST_F(Command, ChecksADisparityAgainstItsImages) {
  const Pair shifted = shifted_pair(200, 60, 7);
  write_png(folder / "a.png", shifted.left);
  write_png(folder / "b.png", shifted.right);
  const std::string start = "disparity a.png b.png -o d.pfm ";
  const auto right = report_of(start + "--max-disparity 15 --check");
  EXPECT_LT(right.at("photometric_loss"), 0.005);
  EXPECT_GT(right.at("ssim"), 0.99);
  EXPECT_NEAR(right.at("checked_share"), 192.0 / 200, 0.02);
  const auto wrong = report_of(
      start + "--min-disparity 20 --max-disparity 30 --no-require-evidence --fill --check");
  EXPECT_GT(wrong.at("photometric_loss"), 0.2);
  EXPECT_LT(wrong.at("ssim"), 0.5);
  const auto none = report_of(start + "--min-disparity 300 --max-disparity 310 --check");
  EXPECT_TRUE(none.at("ssim").is_null());
  EXPECT_EQ(none.at("checked_share"), 0);
  EXPECT_FALSE(report_of(start).contains("ssim"));
  EXPECT_THAT(run(start + "--check").output,
              testing::ContainsRegex("photometric loss 0.00.. and SSIM [01][.].* over 9"));
}

TEST_F(Command, WritesTheFlowThatTheLibraryComputes) {
  const auto report = report_of(
      "flow left.png right.png -o f.flo --confidence c.pfm --occlusion o.png "
      "--preset fast --cost subtract --threads 1 --repeat 2 --check");
  const Context host = Context::cpu(1);
  const Array flow = read_flow(folder / "f.flo");
  const Array mask = read_image(folder / "o.png");
  const auto mask_at = [&](int x, int y) { return mask.at<std::uint8_t>(y, x); };
  EXPECT_TRUE(same_bits({component_of(host, flow, 0), component_of(host, flow, 1), map_in("c.pfm"),
                         reference::make_grid<float>(240, 150, mask_at)},
                        flow_between(host, {Preset::fast, MatchingCost::subtract}, pair)));
  EXPECT_EQ(report.at("cost"), "subtract");
  EXPECT_GT(report.at("compute_ms"), 0);
  EXPECT_NEAR(report.at("mean_length"), kWallDisparity + (kBoxDisparity - kWallDisparity) / 9.0,
              0.5);
  EXPECT_GT(report.at("ssim"), 0.85);

  EXPECT_THAT(run("flow left.png right.png -o f.png --initial f.flo --picture p.png").output,
              HasSubstr("Wrote f.png"));
  EXPECT_NEAR(read_flow(folder / "f.png").at<float>(75, 120, 0), -kBoxDisparity, 0.1);
  EXPECT_TRUE(fs::exists(folder / "p.png"));
}

TEST_F(Command, RefusesWhatFlowCannotDo) {
  write_png(folder / "small.png", pair.right.slice(1, 0, 200));
  ASSERT_EQ(run("flow small.png small.png -o small.flo --preset fast").status, 0);
  const std::string start = "flow left.png right.png -o f.flo ";
  EXPECT_THAT(refusal("flow left.png small.png -o f.flo"),
              HasSubstr("left.png is 240x150 and small.png is 200x150"));
  EXPECT_THAT(refusal("flow left.png right.png -o old.pfm"),
              HasSubstr("must be .flo, .png or .npy"));
  EXPECT_THAT(refusal("flow left.png right.png -o right.png"),
              HasSubstr("would overwrite an input"));
  EXPECT_THAT(refusal(start + "--occlusion old.pfm"), HasSubstr("must be .png"));
  EXPECT_THAT(refusal(start + "--cost abs-diff"), HasSubstr("--cost"));
  EXPECT_THAT(refusal(start + "--initial small.flo"), HasSubstr("small.flo is 200x150"));
  EXPECT_THAT(refusal(start + "--occlusion o.png", "ulimit -f 200"),
              HasSubstr("f.flo: cannot write"));
}

TEST_F(Command, GivesTheSsimOfScikitImage) {
  // From structural_similarity 0.26, with use_sample_covariance=False and channel_axis=2.
  fs::create_directory_symlink(fs::absolute(samples_folder() / "Motorcycle"), folder / "sample");
  const std::string images = "ssim sample/im0.png sample/im1.png";
  EXPECT_NEAR(report_of(images).at("ssim"), 0.2974884154, 1e-9);
  EXPECT_NEAR(report_of(images + " --window box --size 7 --white-level 400").at("ssim"),
              0.3620998693, 1e-9);
}

TEST_F(Command, ComparesImagesOfAnyDepthWithoutTheirAlpha) {
  const auto deep = [&](int x, int y, int c) {
    return c < 3 ? 257 * pair.left.at<std::uint8_t>(y, x, c) : x * y;
  };
  write_png(folder / "deep.png", render(240, 150, 4, DType::uint16, deep));
  EXPECT_EQ(run("ssim left.png left.png").output, "SSIM 1.000000\n");
  EXPECT_NEAR(report_of("ssim deep.png right.png").at("ssim"),
              report_of("ssim left.png right.png").at("ssim"), 1e-12);
}

TEST_F(Command, SsimTakesWhiteFromTheTypeAndSaysIfThatLooksWrong) {
  for (const auto& [name, image] : {std::pair{"a.png", pair.left}, {"b.png", pair.right}}) {
    const auto dark = [&source = image](int x, int y, int c) {
      return 4 * source.at<std::uint8_t>(y, x, c);
    };
    write_png(folder / name, render(240, 150, 3, DType::uint16, dark));
  }
  EXPECT_EQ(report_of("ssim a.png b.png").at("white_level"), 65535);
  EXPECT_THAT(run("ssim a.png b.png").errors, HasSubstr("the values suggest 1023"));
  EXPECT_NEAR(report_of("ssim a.png b.png --white-level 1020").at("ssim"),
              report_of("ssim left.png right.png").at("ssim"), 1e-12);
}

TEST_F(Command, WritesTheSsimMap) {
  const double mean = report_of("ssim left.png right.png --map m.npy").at("ssim");
  const Grid<float> map = map_in("m.npy");
  EXPECT_EQ(map.width, 230);
  EXPECT_NEAR(mean_of(map), mean, 1e-6);
  EXPECT_THAT(run("ssim left.png right.png --map m.png --border reflect").output,
              HasSubstr("Wrote m.png"));
  const Array picture = read_image(folder / "m.png");
  ASSERT_EQ(picture.shape(), Dims({150, 240, 1}));
  for (int x = 0; x < map.width; ++x) {
    EXPECT_NEAR(picture.at<std::uint16_t>(45, x + 5, 0), 65535 * std::max(map(x, 40), 0.0F), 0.51);
  }
}

TEST_F(Command, RefusesWhatSsimCannotCompare) {
  write_png(folder / "low.png", pair.right.slice(0, 0, 10));
  write_png(folder / "grey.png", pair.right.slice(2, 0, 1));
  EXPECT_THAT(refusal("ssim left.png low.png"),
              HasSubstr("left.png is 240x150 colour and low.png is 240x10"));
  EXPECT_THAT(refusal("ssim left.png grey.png --map old.pfm"),
              HasSubstr("grey.png is 240x150 grey"));
  EXPECT_THAT(refusal("ssim low.png low.png"), HasSubstr("smaller than the window"));
  EXPECT_EQ(report_of("ssim low.png low.png --border zero").at("ssim"), 1);
  EXPECT_THAT(refusal("ssim left.png absent.png"), HasSubstr("absent.png: cannot read"));
  EXPECT_THAT(refusal("ssim left.png right.png --map right.png"),
              HasSubstr("would overwrite an input"));
  for (const std::string option :
       {"--size 4", "--size 13", "--sigma 0", "--window round", "--border wrap"}) {
    EXPECT_THAT(refusal("ssim left.png right.png " + option),
                HasSubstr(option.substr(0, option.find(' '))));
  }
}

TEST_F(Command, TheExampleMovesAPerturbedMapTowardTheTruth) {
  program = "refine-disparity";
  const auto part = [](const ConstView& whole) {
    return whole.slice(0, 150, 330).slice(1, 150, 550);
  };
  const Pair photos = motorcycle_pair();
  write_png(folder / "left.png", part(photos.left));
  write_png(folder / "right.png", part(photos.right));
  const Grid<float> truth =
      to_grid(Context::cpu(1), part(read_disparity(samples_folder() / "Motorcycle/disp0GT.pfm")));
  // Waves, which smoothing alone would not remove.
  Grid<float> perturbed = truth;
  for (int y = 0; y < truth.height; ++y) {
    for (int x = 0; x < truth.width; ++x)
      perturbed(x, y) += static_cast<float>(1.5 * std::sin(x / 40.0 + y / 30.0));
  }
  ASSERT_EQ(write_disparity(folder / "rough.pfm", view_of(perturbed)), 0);
  const Outcome outcome = run("left.png right.png rough.pfm refined.pfm");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_LT(agreement(perturbed, truth, 0.5), 0.35);
  EXPECT_GT(agreement(map_in("refined.pfm"), truth, 0.5), 0.7);
  write_png(folder / "right.png", photos.right);
  EXPECT_THAT(refusal("left.png right.png rough.pfm old.pfm"), HasSubstr("one size"));
}

TEST_F(Command, SaysWhyItPassesOverACUDADevice) {
  need_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  // The driver then takes neither machine code nor PTX, as with a build for another GPU.
  const std::string no_code = "export CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1";
  EXPECT_THAT(run("info", no_code).output, HasSubstr("cannot be used: "));
  const Outcome outcome = run("flow left.png right.png -o f.flo", no_code);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("warning: running on cpu, as "));
}

TEST_F(Command, SaysNothingOfGpusIfThereAreNone) {
  const Outcome outcome = run("flow left.png right.png -o f.flo", "export CUDA_VISIBLE_DEVICES=");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, testing::Not(HasSubstr("running on")));
}

TEST_F(Command, DescribesItself) {
  EXPECT_THAT(run("info").output,
              AllOf(HasSubstr(version()), HasSubstr(cpu_target()), HasSubstr("GPU")));
  const Outcome help = run("disparity --help");
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.output, HasSubstr("--max-disparity"));
}

}  // namespace
}  // namespace costvol::test
