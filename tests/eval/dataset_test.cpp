// The benchmarks' layouts and tables, on made-up downloads with a few pixels.
#include "costvol/scoreboard.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Datasets : public FolderTest {
 protected:
  void put_images(std::initializer_list<const char*> names) const {
    for (const char* name : names) put(folder / name, mask_of({{1}}));
  }

  static std::vector<std::string> names_in(const Dataset& dataset) {
    std::vector<std::string> names;
    for (const DatasetPair& pair : dataset.pairs()) names.push_back(pair.name);
    return names;
  }

  // `estimates` has one for each pair with ground truth.
  static Scoreboard scored(const Dataset& dataset, const std::vector<Array>& estimates) {
    Scoreboard board(dataset);
    auto next = estimates.begin();
    for (const DatasetPair& pair : dataset.pairs()) {
      if (pair.has_truth()) board.add(pair, dataset.load_truth(pair), *next++);
    }
    return board;
  }
};

MATCHER_P2(is_total, value, pairs, "") {
  *result_listener << arg.value << " over " << arg.pairs;
  return arg.pairs == pairs &&
         (std::isnan(value) ? std::isnan(arg.value) : std::abs(arg.value - value) < 1e-9);
}

TEST_F(Datasets, Kitti2015PoolsPixelsByRegionAndObject) {
  put(folder / "training/disp_occ_0/000000_10.png", disparity_of({{10, 10, 10, 20, 20, 20}}));
  put(folder / "training/disp_noc_0/000000_10.png", disparity_of({{kNone, 10, 10, 20, 20, kNone}}));
  put(folder / "training/obj_map/000000_10.png", mask_of({{0, 0, 0, 1, 2, 2}}));
  put(folder / "training/disp_noc_0/000001_10.png", disparity_of({{30}}));
  put_images({"training/image_2/000002_10.png", "training/image_3/000002_10.png",
              "training/image_2/._000003_10.png"});
  const Dataset dataset(folder, Task::stereo);
  EXPECT_EQ(dataset.benchmark(), Benchmark::kitti2015);
  EXPECT_THAT(names_in(dataset), ElementsAre("000000_10", "000001_10", "000002_10"));
  EXPECT_THAT(dataset.absences(),
              ElementsAre("Ground truth is absent for 1 of 3 pairs.",
                          "disp_occ_0 is absent for 1 of 2 pairs with ground truth.",
                          "obj_map is absent for 1 of 2 pairs with ground truth."));

  // Filled, the first is wrong, right, right, wrong, right and wrong.
  const Scoreboard board =
      scored(dataset, {disparity_of({{50, 10, 10, kNone, 20, 50}}), disparity_of({{90}})});
  EXPECT_THAT(board.total("d1_bg_occ"), is_total(100.0 / 3, 1));
  EXPECT_THAT(board.total("d1_fg_occ"), is_total(200.0 / 3, 1));
  EXPECT_THAT(board.total("d1_all_occ"), is_total(50, 1));
  EXPECT_THAT(board.total("d1_fg_occ_estimated"), is_total(50, 1));
  EXPECT_THAT(board.total("d1_bg_noc"), is_total(0, 1));
  EXPECT_THAT(board.total("d1_fg_noc"), is_total(50, 1));
  EXPECT_THAT(board.total("d1_all_noc"), is_total(40, 2));
  EXPECT_THAT(board.total("d1_all_noc_estimated"), is_total(25, 2));
  EXPECT_THAT(board.total("density_percent_noc"), is_total(80, 2));
  EXPECT_THAT(board.total("pooled_epe_noc"), is_total(14, 2));
  EXPECT_THAT(error_from([&] { board.total("fl_all_noc"); }), HasSubstr("no figure fl_all_noc"));
}

TEST_F(Datasets, Kitti2012AveragesImagesAndHasNoRelativeLimit) {
  put_images({"image_0/000000_10.png"});
  put(folder / "flow_occ/000000_10.png", flow_of({{100, 0, 100, 0, 100, 0, 100, 0}}));
  put(folder / "flow_noc/000000_10.png", flow_of({{100, 0, 100, 0, kNone, kNone, kNone, kNone}}));
  put(folder / "flow_occ/000001_10.png", flow_of({{0, 1}}));
  const Dataset dataset(folder, Task::flow);
  EXPECT_EQ(dataset.benchmark(), Benchmark::kitti2012);
  EXPECT_EQ(dataset.pairs()[0].second, folder / "image_0/000000_11.png");
  const Scoreboard board =
      scored(dataset, {flow_of({{104, 0, 100, 3, 100, 0, kNone, kNone}}), flow_of({{0, 10}})});
  EXPECT_THAT(board.total("out_all_3"), is_total((25 + 100) / 2.0, 2));
  EXPECT_THAT(board.total("out_all_2"), is_total((50 + 100) / 2.0, 2));
  EXPECT_THAT(board.total("out_noc_3"), is_total(50, 1));
  EXPECT_THAT(board.total("out_noc_4"), is_total(0, 1));
  EXPECT_THAT(board.total("avg_all"), is_total((1.75 + 9) / 2, 2));
  EXPECT_THAT(board.total("density_percent"), is_total((75 + 100) / 2.0, 2));
  EXPECT_THAT(board.total("pooled_outliers_all"), is_total(20, 2));
}

TEST_F(Datasets, MiddleburyClipsCountsHolesAndScalesItsLimits) {
  const fs::path scene = folder / "MiddEval3/trainingQ/Toy";
  put(scene / "disp0GT.pfm", disparity_of({{5, 5, 5, 15.875, 5, kNone}}));
  put(scene / "mask0nocc.png", mask_of({{255, 255, 255, 255, 128, 0}}));
  write("MiddEval3/trainingQ/Toy/calib.txt", "width=6\r\n ndisp = 16\r\n");
  const Dataset dataset(folder, Task::stereo);
  EXPECT_EQ(dataset.downscale(), 4);
  // At full size the errors are 1, 3, none, 0.5 after clipping, and 20.
  const Scoreboard board = scored(dataset, {disparity_of({{5.25, 5.75, kNone, 99, -3, 1}})});
  EXPECT_THAT(board.total("bad_0.5_nonocc"), is_total(50, 1));
  EXPECT_THAT(board.total("bad_1_nonocc"), is_total(25, 1));
  EXPECT_THAT(board.total("bad_4_nonocc"), is_total(0, 1));
  EXPECT_THAT(board.total("invalid_nonocc"), is_total(25, 1));
  EXPECT_THAT(board.total("total_2_nonocc"), is_total(50, 1));
  EXPECT_THAT(board.total("avgerr_nonocc"), is_total(1.5, 1));
  EXPECT_THAT(board.total("total_4_all"), is_total(40, 1));
  EXPECT_THAT(board.total("avgerr_all"), is_total(24.5 / 4, 1));
  EXPECT_THAT(board.total("pooled_over_1px_noc"), is_total(25, 1));
  EXPECT_EQ(board.main_rule().pixels, 0.5);
}

TEST_F(Datasets, MiddleburyRoundsForIntegerTruth) {
  put(folder / "trainingF/Toy/disp0GT.pfm", disparity_of({{5, 5, 5, 5}}));
  write("trainingF/Toy/calib.txt", "ndisp=16\nisint= 1\n");
  const Scoreboard board =
      scored(Dataset(folder, Task::stereo), {disparity_of({{5.25, 6.25, 6.5, 4.5}})});
  EXPECT_THAT(board.total("bad_1_all"), is_total(25, 1));
  EXPECT_THAT(board.total("avgerr_all"), is_total(0.75, 1));
  EXPECT_THAT(board.total("pooled_over_1px_all"), is_total(50, 1));
}

TEST_F(Datasets, MiddleburyEnlargesAResultOfAHalfOrAQuarter) {
  put(folder / "trainingF/Toy/disp0GT.pfm", disparity_of(Rows(4, {5, 5, 5, 8, 12, 12, 12, 12})));
  write("trainingF/Toy/calib.txt", "ndisp=14\nisint=1\n");
  const Dataset dataset(folder, Task::stereo);
  // Rounded after scaling to 5, and clipped to four times the quarter size's ndisp of 4.
  const Array quarter = disparity_of({{1.3, 9}});
  EXPECT_THAT(scored(dataset, {quarter}).total("avgerr_all"), is_total((3 + 4 * 4) / 8.0, 1));
  const Scoreboard half = scored(dataset, {disparity_of(Rows(2, {2.5, 4, 6, kNone}))});
  EXPECT_THAT(half.total("bad_2_all"), is_total(12.5, 1));
  EXPECT_THAT(half.total("invalid_all"), is_total(25, 1));
  EXPECT_THAT(error_from([&] {
                scored(dataset, {disparity_of({{1, 2, 3, 4}})});
              }),
              HasSubstr("must be alike"));

  put(folder / "out/trainingQ/Toy/disp0A.pfm", quarter);
  EXPECT_EQ(dataset.find_method(folder / "out"), "A");
  EXPECT_EQ(dataset.find_result(folder / "out", dataset.pairs()[0], "A"),
            folder / "out/trainingQ/Toy/disp0A.pfm");
}

TEST_F(Datasets, Eth3dCountsAmongEstimatedPixelsAndHasNoRange) {
  put(folder / "A/disp0GT.pfm", disparity_of({{2, 2, 2, 2, 2, kNone}}));
  put(folder / "A/mask0nocc.png", mask_of({{255, 255, 255, 255, 128, 0}}));
  write("A/calib.txt", "width=6\nheight=1\nndisp=6\n");
  const Dataset dataset(folder, Task::stereo);
  ASSERT_EQ(dataset.benchmark(), Benchmark::eth3d);
  EXPECT_THAT(dataset.absences(), ElementsAre());
  EXPECT_FALSE(dataset.load_truth(dataset.pairs()[0]).disparity_count);
  // A value beyond the width is a hole, and a negative one is not clipped.
  const Scoreboard board = scored(dataset, {disparity_of({{2.75, -1, kNone, 7, 2, 1}})});
  EXPECT_THAT(board.total("bad_0.5_nonocc"), is_total(100, 1));
  EXPECT_THAT(board.total("bad_2_nonocc"), is_total(50, 1));
  EXPECT_THAT(board.total("total_2_nonocc"), is_total(75, 1));
  EXPECT_THAT(board.total("coverage_all"), is_total(60, 1));
  EXPECT_THAT(board.total("avgerr_all"), is_total(1.25, 1));
  EXPECT_EQ(board.main_rule().pixels, 1);
  const Scoreboard empty = scored(dataset, {disparity_of({std::vector(6, kNone)})});
  EXPECT_THAT(empty.total("bad_4_all"), is_total(100, 1));

  put_images({"B/im0.png"});
  write("B/calib.txt", "width=6\nndisp=4\n");
  EXPECT_THAT(error_from<FileError>([&] { Dataset(folder, Task::stereo); }),
              HasSubstr("B is a scene like Middlebury's and A"));
}

TEST_F(Datasets, Eth3dIsFoundWhereverItsArchivesWereUnpacked) {
  const fs::path truth = folder / "two_view_training_gt/forest_1s/disp0GT.pfm";
  put(truth, disparity_of({{1}}));
  put_images({"two_view_test/storage_room_2_1l/im0.png"});
  EXPECT_EQ(Dataset(folder, Task::stereo).pairs().at(0).truth, truth);
  put_images({"two_view_training/forest_1s/im0.png"});
  for (const char* name : {"", "two_view_training", "two_view_training_gt/"}) {
    const Dataset dataset(folder / name, Task::stereo);
    EXPECT_EQ(dataset.benchmark(), Benchmark::eth3d);
    EXPECT_EQ(dataset.pairs().at(0).first, folder / "two_view_training/forest_1s/im0.png");
    EXPECT_EQ(dataset.pairs().at(0).truth, truth);
  }
  fs::rename(folder / "two_view_test", folder / "renamed");
  const Dataset test(folder / "renamed", Task::stereo);
  const DatasetPair& pair = test.pairs().at(0);
  EXPECT_EQ(test.result_path(pair, "A"), "low_res_two_view/storage_room_2_1l.pfm");
  const TimingFile timing = test.timing_file(pair, "A", 1.5).value_or(TimingFile());
  EXPECT_EQ(timing.path, "low_res_two_view/storage_room_2_1l.txt");
  EXPECT_EQ(timing.text, "runtime 1.500000\n");
}

TEST_F(Datasets, MiddleburyFlowAveragesScenes) {
  put(folder / "other-gt-flow/A/flow10.flo", flow_of({{0, 0, 0, 0, kNone, kNone}}));
  put(folder / "other-gt-flow/B/flow10.flo", flow_of({{1, 1}}));
  put_images({"other-data/C/frame10.png", "eval-data/Army/frame10.png"});
  EXPECT_THAT(names_in(Dataset(folder / "eval-data", Task::flow)), ElementsAre("Army"));
  const Dataset dataset(folder, Task::flow);
  EXPECT_THAT(names_in(dataset), ElementsAre("A", "B", "C"));
  const Scoreboard board =
      scored(dataset, {flow_of({{0.75, 0, 0, 0.25, 9, 9}}), flow_of({{4, 5}})});
  EXPECT_THAT(board.total("epe"), is_total((0.5 + 5) / 2, 2));
  EXPECT_THAT(board.total("r0.5"), is_total(75, 2));
  EXPECT_THAT(board.total("pooled_epe_all"), is_total(2, 2));
  EXPECT_THAT(board.total("pooled_epe_noc"), is_total(kNone, 0));
}

TEST_F(Datasets, SintelSkipsInvalidPixelsAndKeepsItsPassesApart) {
  put(folder / "training/flow/cave/frame_0009.flo", flow_of({{0, 0, 0, 10, 40, 0, 0, 0}}));
  put(folder / "training/flow/hill/frame_0001.flo", flow_of({{0, 0}}));
  put(folder / "training/occlusions/cave/frame_0009.png", mask_of({{0, 0, 255, 0}}));
  put(folder / "training/invalid/cave/frame_0009.png", mask_of({{0, 0, 0, 255}}));
  EXPECT_EQ(Dataset(folder, Task::flow).pairs().size(), 4);
  put_images({"training/clean/cave/frame_0009.png", "training/clean/cave/frame_0010.png",
              "training/final/cave/frame_0009.png", "training/final/cave/frame_0010.png"});
  const Dataset dataset(folder, Task::flow);
  EXPECT_THAT(names_in(dataset), ElementsAre("clean/cave/frame_0009", "final/cave/frame_0009"));
  EXPECT_THAT(dataset.absences(), Contains(HasSubstr("Frames are absent for 2 of 4")));
  const Scoreboard board = scored(
      dataset, {flow_of({{1, 0, 0, 12, 46, 0, 500, 0}}), flow_of({{0, 0, 0, 10, 40, 30, 0, 0}})});
  EXPECT_THAT(board.total("epe_all_clean"), is_total(3, 1));
  EXPECT_THAT(board.total("epe_matched_clean"), is_total(1.5, 1));
  EXPECT_THAT(board.total("epe_unmatched_clean"), is_total(6, 1));
  EXPECT_THAT(board.total("epe_s0_10_clean"), is_total(1, 1));
  EXPECT_THAT(board.total("epe_s10_40_clean"), is_total(2, 1));
  EXPECT_THAT(board.total("epe_s40_clean"), is_total(6, 1));
  EXPECT_THAT(board.total("epe_all_final"), is_total(10, 1));
  EXPECT_THAT(board.total("pooled_epe_all"), is_total(6.5, 2));
}

TEST_F(Datasets, ARootStandsForItsTrainingSet) {
  put_images({"training/colored_0/000000_10.png", "training/colored_1/000000_10.png",
              "testing/colored_0/000005_10.png", "testing/colored_1/000005_10.png"});
  for (const char* name : {"", "training", "training/", "training/.", "testing/.."}) {
    EXPECT_TRUE(fs::equivalent(Dataset(folder / name, Task::stereo).folder(), folder / "training"))
        << name;
  }
  EXPECT_THAT(names_in(Dataset(folder / "testing", Task::stereo)), ElementsAre("000005_10"));

  const auto error_in = [&](const char* name, Task task) {
    return error_from<FileError>([&] { const Dataset dataset(folder / name, task); });
  };
  EXPECT_THAT(error_in("", Task::flow), HasSubstr("looks like KITTI 2012, but has no flow pairs"));
  EXPECT_THAT(error_in("training/colored_0", Task::stereo), HasSubstr("no stereo benchmark"));
  put(folder / "bare/flow_occ/000000_10.png", flow_of({{1, 2}}));
  EXPECT_THAT(error_in("bare", Task::flow), HasSubstr("could be KITTI 2015 or 2012"));
  EXPECT_THAT(error_in("absent", Task::stereo), HasSubstr("No such file"));
}

TEST_F(Datasets, GroundTruthOfAnotherSizeOrKindIsNamed) {
  put(folder / "disp_occ_0/000000_10.png", disparity_of({{1, 2}}));
  const auto error = [&] {
    const Dataset dataset(folder, Task::stereo);
    return error_from<FileError>([&] { dataset.load_truth(dataset.pairs()[0]); });
  };
  put(folder / "obj_map/000000_10.png", mask_of({{0}}));
  EXPECT_THAT(error(), HasSubstr("obj_map/000000_10.png: it is 1x1 and the ground truth is 2x1"));
  put(folder / "disp_noc_0/000000_10.png", flow_of({{1, 2, 3, 4}}));
  EXPECT_THAT(error(), HasSubstr("it is a 2x1 flow field, not a disparity map"));
}

TEST_F(Datasets, ResultsAreFoundInTheSubmissionLayout) {
  const Array map = disparity_of({{1.001, -0.5}});
  put(folder / "k/disp_noc_0/000000_10.png", map);
  const Dataset kitti(folder / "k", Task::stereo);
  const DatasetPair& pair = kitti.pairs()[0];
  EXPECT_EQ(kitti.result_path(pair, "any"), "disp_0/000000_10.png");
  EXPECT_THAT(elements_of(kitti.as_submitted(map).field), ElementsAre(1, testing::IsNan()));
  EXPECT_THAT(error_from<FileError>([&] { kitti.find_result(folder, pair); }),
              HasSubstr("disp_0/000000_10.png: the result is missing"));
  for (const char* name : {"000000_10.npy", "disp_0/000000_10.pfm", "disp_0/000000_10.png"}) {
    put(folder / name, map);
    EXPECT_EQ(kitti.find_result(folder, pair), folder / name);
  }

  const fs::path scene = folder / "trainingH/Toy";
  for (const char* name : {"disp0GT.pfm", "disp0A.pfm", "disp0A_s.pfm"}) put(scene / name, map);
  const Dataset middlebury(folder / "trainingH", Task::stereo);
  const DatasetPair& toy = middlebury.pairs()[0];
  EXPECT_EQ(middlebury.result_path(toy, "B"), "trainingH/Toy/disp0B.pfm");
  EXPECT_EQ(middlebury.find_method(folder), "A");
  fs::create_directory_symlink(folder / "trainingH", folder / "link");
  EXPECT_EQ(Dataset(folder / "link", Task::stereo).downscale(), 2);
  put(folder / "Toy/disp0B.npy", map);
  EXPECT_THAT(error_from<FileError>([&] { middlebury.find_method(folder); }),
              HasSubstr("results of A and B"));
  EXPECT_EQ(middlebury.find_result(folder, toy, "B"), folder / "Toy/disp0B.npy");
}

}  // namespace
}  // namespace costvol::test
