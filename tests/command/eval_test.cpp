// costvol score, convert, show and eval, run as a user runs them.
#include "tests/command/command.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::Not;

class Eval : public Command {
 protected:
  // The truth of pair i is wrong in i tenths of its rows.
  void put_kitti(const std::string& set, const std::vector<std::string>& names,
                 bool has_truth = true) const {
    const Pair images = shifted_pair(120, 40, 7);
    for (int i = 0; i < std::ssize(names); ++i) {
      const std::string file = names[i] + "_10.png";
      put(folder / set / "image_2" / file, images.left);
      put(folder / set / "image_3" / file, images.right);
      put(folder / set / "image_2" / (names[i] + "_11.png"), images.right);
      if (!has_truth) continue;
      const auto truth = [=](int x, int y, int /*axis*/) {
        return x < 10 ? kNone : y < 4 * i ? 17.0F : 7.0F;
      };
      const Array disparity = render(120, 40, 1, DType::float32, truth);
      put(folder / set / "disp_noc_0" / file, ConstView(&disparity.at<float>(0), {40, 120}));
      put(folder / set / "flow_occ" / file,
          render(120, 40, 2, DType::float32,
                 [&](int x, int y, int axis) { return axis == 0 ? -truth(x, y, 0) : 0; }));
    }
  }
};

TEST_F(Eval, ScoresOneFileInAnyFormat) {
  put(folder / "estimate.npy", disparity_of({{10, kNone, 30, 12}}));
  put(folder / "truth.png", disparity_of({{10, 12, 10, kNone}}));
  put(folder / "mask.png", mask_of({{255, 255, 128, 0}}));
  const auto report = report_of("score estimate.npy truth.png");
  EXPECT_EQ(report.at("outliers"), 1);
  EXPECT_EQ(report.at("pixels"), 3);
  EXPECT_NEAR(report.at("outlier_percent"), 100.0 / 3, 1e-9);
  EXPECT_NEAR(report.at("epe"), 22.0 / 3, 1e-9);
  EXPECT_NEAR(report.at("density"), 2.0 / 3, 1e-9);
  EXPECT_EQ(report_of("score estimate.npy truth.png --outlier-pixels 1.5").at("outliers"), 2);
  EXPECT_THAT(run("score estimate.npy truth.png --mask mask.png").output,
              HasSubstr("0 of 2 pixels"));

  put(folder / "flow.flo", flow_of({{1, 2, 3, 4, 5, 6, 7, 8}}));
  put(folder / "empty.pfm", disparity_of({{kNone, kNone, kNone, kNone}}));
  EXPECT_EQ(report_of("score flow.flo flow.flo").at("epe"), 0);
  EXPECT_THAT(refusal("score flow.flo truth.png"),
              HasSubstr("flow.flo is a 4x1 flow field and truth.png is a 4x1 disparity map"));
  EXPECT_THAT(refusal("score estimate.npy left.png"),
              HasSubstr("left.png: it is a 3-channel uint8 PNG"));
  EXPECT_THAT(refusal("score estimate.npy truth.png --mask left.png"),
              HasSubstr("left.png is 240x150"));
  EXPECT_THAT(refusal("score estimate.npy empty.pfm"), HasSubstr("no pixel has a value"));
}

TEST_F(Eval, ConvertsUnlessValuesWouldBeLost) {
  put(folder / "a.pfm", disparity_of({{1.5, -0.5, kNone}}));
  EXPECT_EQ(run("convert a.pfm a.npy").errors, "");
  const Outcome narrowed = run("convert a.npy a.png");
  EXPECT_EQ(narrowed.status, 0);
  EXPECT_THAT(narrowed.errors, HasSubstr("a.png: 1 disparities are just below 0"));
  EXPECT_THAT(elements_of(read_field(folder / "a.png")), ElementsAre(1.5, IsNan(), IsNan()));
  put(folder / "near.pfm", disparity_of({{1.5, 300}}));
  EXPECT_THAT(refusal("convert near.pfm near.png"), HasSubstr("use .pfm or .npy"));

  put(folder / "b.flo", flow_of({{1.5, -2.25, 600, 0}}));
  EXPECT_THAT(refusal("convert b.flo b.png"), HasSubstr("use .flo or .npy"));
  put(folder / "c.flo", flow_of({{1.5, -2.25, kNone, 0}}));
  EXPECT_EQ(run("convert c.flo c.png").errors, "");
  EXPECT_THAT(elements_of<std::uint16_t>(read_image(folder / "c.png")),
              ElementsAre(32864, 32624, 1, 0, 0, 0));
  EXPECT_THAT(refusal("convert b.flo old.pfm"), HasSubstr("b.flo is a 2x1 flow field"));
  EXPECT_THAT(refusal("convert a.pfm a.pfm"), HasSubstr("would overwrite an input"));
}

TEST_F(Eval, ShowsEitherKindOfField) {
  put(folder / "a.pfm", disparity_of({{10, 20, kNone}}));
  put(folder / "b.flo", flow_of({{2, 0}}));
  const auto red_of = [&](const std::string& arguments, int x) {
    EXPECT_EQ(run("show -o p.png " + arguments).status, 0);
    const Array picture = read_image(folder / "p.png");
    return picture.at<std::uint8_t>(0, x, 0) - picture.at<std::uint8_t>(0, x, 2);
  };
  EXPECT_GT(red_of("a.pfm", 1), 100);
  EXPECT_LT(red_of("a.pfm --max-disparity 100", 1), -100);
  EXPECT_EQ(red_of("b.flo", 0), 255);
  EXPECT_EQ(red_of("b.flo --max-flow 10", 0), 51);
  EXPECT_THAT(refusal("show b.flo -o q.png --max-disparity 9"), HasSubstr("--max-flow"));
}

TEST_F(Eval, PrintsTheBenchmarksTableAndWhatIsAbsent) {
  put_kitti("kitti/training", {"000000", "000001", "000002"});
  const Outcome stereo = run("eval stereo kitti --preset fast");
  EXPECT_EQ(stereo.status, 0);
  EXPECT_EQ(stereo.errors, "");
  EXPECT_THAT(stereo.output, AllOf(HasSubstr("KITTI 2015 stereo"), HasSubstr("preset=fast"),
                                   HasSubstr("(3 pairs)"), ContainsRegex("\n  noc +- +- +10.00 %"),
                                   HasSubstr("obj_map is absent for 3 of 3")));
  const auto flow = report_of("eval flow kitti/training");
  EXPECT_EQ(flow.at("totals").at("fl_all_occ"), 10);
  EXPECT_TRUE(flow.at("totals").at("fl_all_noc").is_null());
  EXPECT_EQ(flow.at("pairs_in_total").at("fl_all_occ"), 3);
  EXPECT_EQ(flow.at("pairs").at(2).at("fl_all_occ"), 20);
  EXPECT_EQ(flow.at("options").at("preset"), "accurate");
  EXPECT_TRUE(flow.contains("version"));
}

TEST_F(Eval, SavedResultsScoreTheSameAndNoneMayBeMissing) {
  put_kitti("training", {"000000", "000001"});
  for (const std::string task : {"stereo", "flow"}) {
    const auto direct = report_of("eval " + task + " . --save out/deep");
    EXPECT_EQ(report_of("eval " + task + " . --results out/deep").at("totals"),
              direct.at("totals"));
  }
  ASSERT_TRUE(fs::remove(folder / "out/deep/disp_0/000001_10.png"));
  const Outcome outcome = run("eval stereo . --results out/deep --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("disp_0/000001_10.png: the result is missing"));
  const auto report = nlohmann::json::parse(outcome.output);
  EXPECT_TRUE(report.at("totals").at("d1_all_noc").is_null());
  EXPECT_EQ(report.at("pairs").at(0).at("d1_all_noc"), 0);
}

TEST_F(Eval, ResultsMayLieInTheRootAndNeedNoGoodImages) {
  put_kitti("training", {"000000", "000001"});
  const auto direct = report_of("eval flow . --save .");
  write("training/image_2/000000_10.png", "no image");
  EXPECT_EQ(report_of("eval flow . --results . --report r.html").at("totals"), direct.at("totals"));
  EXPECT_THAT(refusal("eval stereo . --results . --fill"), HasSubstr("no matcher runs"));
}

TEST_F(Eval, SintelTakesOnePassButNoGapInIt) {
  for (const char* name :
       {"flow/a/frame_0001.flo", "flow/a/frame_0002.flo", "mine/final/a/frame_0001.flo"}) {
    put(folder / name, flow_of({{1, 2}}));
  }
  for (const char* name : {"clean/a/frame_0001.png", "final/a/frame_0001.png"})
    put(folder / name, mask_of({{1}}));
  EXPECT_THAT(run("eval flow . --results mine").errors,
              HasSubstr("final/a/frame_0002.flo: the result is missing"));
  put(folder / "mine/final/a/frame_0002.flo", flow_of({{4, 6}}));
  const auto report = report_of("eval flow . --results mine");
  EXPECT_EQ(report.at("totals").at("epe_all_final"), 2.5);
  EXPECT_TRUE(report.at("totals").at("epe_all_clean").is_null());
}

TEST_F(Eval, SavesASubmissionWithoutGroundTruth) {
  put_kitti("testing", {"000007"}, false);
  EXPECT_THAT(refusal("eval flow testing"), HasSubstr("--save"));
  ASSERT_EQ(run("eval flow testing --save out").status, 0);
  EXPECT_NEAR(read_flow(folder / "out/flow/000007_10.png").at<float>(20, 60, 0), -7, 0.1);

  put(folder / "testQ/Toy/im0.png", pair.left);
  put(folder / "testQ/Toy/im1.png", pair.right);
  write("testQ/Toy/calib.txt", "ndisp=24\n");
  ASSERT_EQ(run("eval stereo testQ --save out --method Ours").status, 0);
  EXPECT_NEAR(map_in("out/testQ/Toy/disp0Ours.pfm")(120, 75), kBoxDisparity, 0.1);
  EXPECT_GT(std::stod(contents_of(folder / "out/testQ/Toy/timeOurs.txt")), 0);
}

TEST_F(Eval, NamesABrokenPairAndGoesOn) {
  put_kitti("training", {"000000", "000001", "000002", "000003", "000004"});
  write("training/image_3/000000_10.png", "no image");
  fs::remove(folder / "training/image_3/000002_10.png");
  for (const char* side : {"image_2", "image_3"})
    fs::remove(folder / "training" / side / "000004_10.png");
  const Outcome outcome = run("eval stereo .");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("error: 000000_10: "),
                                    HasSubstr("error: 000002_10: "), Not(HasSubstr("000004"))));
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("20.00 %"), HasSubstr("INCOMPLETE: 2 of 4"),
                                    HasSubstr("Images are absent for 1")));
}

TEST_F(Eval, FileNamesStayTextInTheCsvAndTheReport) {
  put_kitti("training", {"<script>&", "=SUM(1,\"2\")"});
  const Outcome outcome = run("eval stereo . --csv --report r.html");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(testing::StartsWith("row,name,d1_bg_occ,"),
                                    HasSubstr("\npair,\"'=SUM(1,\"\"2\"\")_10\","),
                                    ContainsRegex("\ntotal,,+5,"), HasSubstr("preset=accurate")));
  const std::string page = contents_of(folder / "r.html");
  EXPECT_THAT(page, AllOf(Not(HasSubstr("<script")), Not(HasSubstr("src=\"http")),
                          HasSubstr("<td>5.00 %</td>"),
                          HasSubstr("alt=\"Errors\" src=\"data:image/png;base64,iVBORw0KGgo")));
  const std::size_t best = page.find("<h3>&#60;script&#62;&#38;_10");
  ASSERT_NE(best, std::string::npos);
  EXPECT_LT(page.find("<h3>=SUM(1,&#34;2&#34;)_10"), best);
}

TEST_F(Eval, ShowsProgressOnATerminal) {
  if (std::system("script --version >/dev/null 2>&1") != 0)
    GTEST_SKIP() << "needs util-linux's script";
  put_kitti("training", {"000000", "000001"});
  const std::string command =
      (fs::read_symlink("/proc/self/exe").parent_path() / "costvol").string();
  program = "/usr/bin/env";
  EXPECT_THAT(run("script -qec '\"" + command + "\" eval flow .' /dev/null </dev/null").output,
              ContainsRegex("1 of 2 pairs, 0:0. left"));
}

TEST_F(Eval, RefusesBadUsageBeforeAnyWork) {
  put_kitti("training", {"000000"});
  put(folder / "old/disp_noc/000000_10.png", disparity_of({{1}}));
  put(folder / "old/image_0/000000_10.png", mask_of({{1}}));
  EXPECT_THAT(refusal("eval"), HasSubstr("stereo, flow"));
  EXPECT_THAT(refusal("eval stereo absent"), HasSubstr("absent: cannot list"));
  EXPECT_THAT(refusal("eval stereo . --results absent"), HasSubstr("absent: cannot list"));
  EXPECT_THAT(refusal("eval stereo . --json --csv"), HasSubstr("only one"));
  EXPECT_THAT(refusal("eval stereo . --report old.pfm"), HasSubstr("must be .html"));
  EXPECT_THAT(refusal("eval stereo . --save old.pfm"), HasSubstr("cannot make the folder"));
  EXPECT_THAT(refusal("eval stereo old --save old/disp_noc"), HasSubstr("would overwrite"));
  EXPECT_THAT(refusal("eval flow . --max-disparity 9"), HasSubstr("--max-disparity"));
}

TEST_F(Eval, CompletesARangeAsDisparityDoes) {
  // The scene lies beyond half the width, where a coarse match looks only if it is told to.
  const Pair far_apart = shifted_pair(700, 64, 420, 4);
  Rows truth(64, std::vector<float>(700, kNone));
  for (auto& row : truth) std::fill(row.begin() + 430, row.end(), 420);
  put(folder / "set/scene/disp0GT.pfm", disparity_of(truth));
  put(folder / "set/scene/im0.png", far_apart.left);
  put(folder / "set/scene/im1.png", far_apart.right);
  const std::string options = " --min-disparity 300 --preset fast";
  ASSERT_EQ(run("disparity set/scene/im0.png set/scene/im1.png -o d.pfm" + options).status, 0);
  ASSERT_EQ(run("eval stereo set --save out" + options).status, 0);
  EXPECT_EQ(contents_of(folder / "out/set/scene/disp0costvol.pfm"), contents_of(folder / "d.pfm"));
  EXPECT_EQ(report_of("score d.pfm set/scene/disp0GT.pfm").at("outliers"), 0);
}

}  // namespace
}  // namespace costvol::test
