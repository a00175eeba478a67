// Scoring, and accuracy on real scenes. The bounds are the figures in docs/benchmarks.md.
#include <cstdlib>
#include <set>

#include "costvol/diagnosis.h"
#include "costvol/io.h"
#include "eval/disparity_score.h"
#include "eval/stereo_datasets.h"
#include "support/backends.h"
#include "support/scenes.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using Samples = std::vector<eval::StereoSampleFiles>;

// Empty unless COSTVOL_DATA has the folder.
fs::path benchmark_folder(const char* name) {
  const char* const root = std::getenv("COSTVOL_DATA");
  return root != nullptr && fs::exists(fs::path(root) / name) ? fs::path(root) / name : fs::path();
}

constexpr const char* kNoData = "COSTVOL_DATA does not have the documented pairs";

// The bounds hold for these pairs, so a fuller download is cut down to them. Empty if any is
// absent.
Samples documented(const char* name, Samples (*list)(const fs::path&),
                   const std::set<std::string>& names) {
  const fs::path folder = benchmark_folder(name);
  Samples samples = folder.empty() ? Samples() : list(folder);
  std::erase_if(samples, [&](const auto& sample) { return !names.contains(sample.name); });
  return samples.size() == names.size() ? samples : Samples();
}

Samples kitti_pairs() {
  std::set<std::string> names;
  for (int index = 1; index <= 155; index = index == 14 ? 150 : index + 1) {
    names.insert(std::to_string(1'000'000 + index).substr(1) + "_10");
  }
  return documented("kitti2015/training", eval::kitti_samples, names);
}

Samples middlebury_pairs() {
  return documented("middlebury/trainingQ", eval::middlebury_samples,
                    {"Adirondack", "ArtL", "Jadeplant", "MotorcycleE", "PianoL", "Teddy"});
}

double outlier_percent(const Context& context, const Samples& samples, eval::OutlierRule rule,
                       Preset preset, std::int64_t memory_limit = StereoOptions().memory_limit,
                       MatchingCost cost = MatchingCost::census) {
  eval::DisparityScore total;
  for (const eval::StereoSampleFiles& files : samples) {
    const eval::StereoSample sample = files.load();
    StereoOptions options = options_for(preset, sample.range);
    options.memory_limit = memory_limit;
    options.cost = cost;
    const Array disparity(DType::float32, sample.truth.shape());
    StereoMatcher(context, options).match(sample.left, sample.right, disparity);
    total += eval::score_disparity(disparity, sample.truth, rule);
  }
  return total.outlier_percent();
}

TEST(Score, FollowsKittisRules) {
  const float none = std::nanf("");
  // Filled, the rows are 10 10 10 50, then -1 throughout, then twice 104 104 106 106.
  const std::vector<float> estimate = {none, 10,  none, 50,   none, none, none, none,
                                       104,  104, 106,  none, none, none, none, none};
  const std::vector<float> truth = {13,  13.5F, 50,  none, 10,  none, none, none,
                                    100, none,  100, none, 100, none, none, 100};
  const eval::DisparityScore score =
      eval::score_disparity({estimate.data(), {4, 4}}, {truth.data(), {4, 4}}, eval::kKittiD1);
  EXPECT_EQ(score.pixels, 8);
  EXPECT_EQ(score.outliers, 5);
  EXPECT_EQ(score.estimated, 3);
}

TEST(Score, GivesTheDevkitsCounts) {
  const fs::path folder = benchmark_folder("kitti-devkit-example");
  if (folder.empty()) GTEST_SKIP() << kNoData;
  const eval::DisparityScore score =
      eval::score_disparity(read_disparity(folder / "disp_est.png"),
                            read_disparity(folder / "disp_gt.png"), eval::kKittiD1);
  EXPECT_EQ(score.outliers, 15164);
  EXPECT_EQ(score.pixels, 111326);
  EXPECT_EQ(score.estimated, 111127);
}

using Accuracy = BackendTest;

TEST_P(Accuracy, OnTheSample) {
  const Samples samples = eval::middlebury_samples(samples_folder());
  EXPECT_LT(outlier_percent(context, samples, eval::kOverOnePixel, Preset::fast), 8.4);
  EXPECT_LT(outlier_percent(context, samples, eval::kOverOnePixel, Preset::accurate), 7.7);
}

TEST_P(Accuracy, OnKittiWholeAndInBands) {
  const Samples samples = kitti_pairs();
  if (samples.empty()) GTEST_SKIP() << kNoData;
  for (const auto& [preset, bound] : {std::pair{Preset::fast, 4.15}, {Preset::accurate, 3.7}}) {
    const double whole = outlier_percent(context, samples, eval::kKittiD1, preset);
    EXPECT_LT(whole, bound);
    EXPECT_LT(outlier_percent(context, samples, eval::kKittiD1, preset, 48 << 20), whole + 0.1);
  }
}

TEST_P(Accuracy, OfTheOtherCostsOnKitti) {
  const Samples samples = kitti_pairs();
  if (samples.empty()) GTEST_SKIP() << kNoData;
  for (const auto& [cost, bound] : {std::pair{MatchingCost::abs_diff, 9.6},
                                    {MatchingCost::multiply, 4.5},
                                    {MatchingCost::subtract, 4.7}}) {
    for (const Preset preset : kPresets) {
      EXPECT_LT(outlier_percent(context, samples, eval::kKittiD1, preset,
                                StereoOptions().memory_limit, cost),
                bound);
    }
  }
}

TEST_P(Accuracy, OnMiddlebury) {
  const Samples samples = middlebury_pairs();
  if (samples.empty()) GTEST_SKIP() << kNoData;
  EXPECT_LT(outlier_percent(context, samples, eval::kOverOnePixel, Preset::fast), 11.85);
  EXPECT_LT(outlier_percent(context, samples, eval::kOverOnePixel, Preset::accurate), 10.05);
}

COSTVOL_RUN_ON(Accuracy, both_devices());

double share_inside(const Grid<float>& truth, DisparityRange range) {
  const double middle = (range.min + range.max) / 2.0;
  return share_near(truth, middle, range.max - middle, 0, truth.width) /
         share_near(truth, 0, 1e9, 0, truth.width);
}

TEST(RealPairs, GetARangeThatHoldsThemAndNoFalseAlarm) {
  const Samples kitti = kitti_pairs();
  const Samples middlebury = middlebury_pairs();
  if (kitti.empty() || middlebury.empty()) GTEST_SKIP() << kNoData;
  const Context context = Context::cpu();
  for (const Samples& samples : {kitti, middlebury}) {
    for (const eval::StereoSampleFiles& files : samples) {
      SCOPED_TRACE(files.name);
      const eval::StereoSample sample = files.load();
      const PairDiagnosis diagnosis = diagnose_pair(context, sample.left, sample.right, {{0, 191}});
      for (const PairProblem& problem : diagnosis.problems) ADD_FAILURE() << problem.message;
      EXPECT_EQ(diagnosis.scene_range.min, 0);
      EXPECT_LT(diagnosis.scene_range.max, 192);
      EXPECT_GT(share_inside(to_grid(context, sample.truth), diagnosis.scene_range), 0.995);
      EXPECT_TRUE(
          diagnose_pair(context, sample.right, sample.left).has(PairProblem::Kind::swapped));
      const std::int64_t height = sample.left.shape()[0];
      EXPECT_TRUE(diagnose_pair(context, sample.left.slice(0, 3, height),
                                sample.right.slice(0, 0, height - 3))
                      .has(PairProblem::Kind::unrectified));
    }
  }
}

}  // namespace
}  // namespace costvol::test
