// Accuracy on real scenes. The figures are those of docs/benchmarks.md.
#include <cstdlib>
#include <cstring>
#include <set>
#include <stdexcept>

#include "costvol/dataset.h"
#include "costvol/diagnosis.h"
#include "costvol/flow.h"
#include "costvol/io.h"
#include "costvol/score.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;

struct Sample {
  std::string name;
  Array first;
  Array second;
  GroundTruth truth;
};
using Samples = std::vector<Sample>;

// Leaves room for retuning. The portability test is what guards the bits.
constexpr double bound_for(double figure) { return 1.04 * figure; }

fs::path data_root() {
  const char* const root = std::getenv("COSTVOL_DATA");
  return root != nullptr ? root : "";
}

constexpr const char* kNoData = "COSTVOL_DATA is not set";

// Whoever names the data wants these tests, so a mistyped folder must not pass for a skip.
fs::path benchmark_folder(const char* name) {
  fs::path folder = data_root() / name;
  if (!fs::is_directory(folder)) {
    throw std::runtime_error("COSTVOL_DATA is set, but there is no folder " + folder.string());
  }
  return folder;
}

// The figures hold for these pairs, so a fuller download is cut down to them.
Samples documented(const fs::path& folder, Task task, std::set<std::string> names) {
  const Dataset dataset(folder, task);
  Samples samples;
  for (const DatasetPair& pair : dataset.pairs()) {
    if (!pair.has_truth() || names.erase(pair.name) == 0) continue;
    samples.push_back(
        {pair.name, read_image(pair.first), read_image(pair.second), dataset.load_truth(pair)});
  }
  if (!names.empty()) {
    throw std::runtime_error(folder.string() + " lacks " + *names.begin() + " or its ground truth");
  }
  return samples;
}

Samples kitti_pairs() {
  std::set<std::string> names;
  for (int index = 1; index <= 155; index = index == 14 ? 150 : index + 1) {
    names.insert(std::to_string(1'000'000 + index).substr(1) + "_10");
  }
  return documented(benchmark_folder("kitti2015"), Task::stereo, names);
}

Samples middlebury_pairs() {
  return documented(benchmark_folder("middlebury/trainingQ"), Task::stereo,
                    {"Adirondack", "ArtL", "Jadeplant", "MotorcycleE", "PianoL", "Teddy"});
}

constexpr OutlierRule kOverOnePixel{1, 0};

// A shrunk test scores the CPU. Its own device only has to give the same bits for a strip of a
// pair.
Context scored_context(const Context& context) {
  return shrinks_tests() ? Context::cpu() : context;
}

template <class Matcher, class Options>
void expect_cpu_bits_in_a_strip(const Context& context, const Options& options,
                                const Sample& sample) {
  const auto strip = [](const ConstView& image) { return image.slice(0, 200, 296); };
  const auto result_on = [&](const Context& device) {
    Array result(DType::float32, strip(sample.truth.widest()).shape());
    Matcher(device, options).match(strip(sample.first), strip(sample.second), result);
    return result;
  };
  const Array expected = result_on(Context::cpu());
  EXPECT_EQ(std::memcmp(result_on(context).data(), expected.data(),
                        element_count(expected.shape()) * sizeof(float)),
            0);
}

double outlier_percent(const Context& context, const Samples& samples, OutlierRule rule,
                       Preset preset, std::int64_t memory_limit = StereoOptions().memory_limit,
                       MatchingCost cost = MatchingCost::census) {
  Score total;
  for (const Sample& sample : samples) {
    const GroundTruth& truth = sample.truth;
    StereoOptions options = options_for(preset, {0, truth.disparity_count.value_or(128) - 1});
    options.memory_limit = memory_limit;
    options.cost = cost;
    if (shrinks_tests() && &sample == samples.data()) {
      expect_cpu_bits_in_a_strip<StereoMatcher>(context, options, sample);
    }
    const Array disparity(DType::float32, truth.widest().shape());
    StereoMatcher(scored_context(context), options).match(sample.first, sample.second, disparity);
    total += score(disparity, truth.visible ? truth.visible : truth.all, rule);
  }
  return total.outlier_percent();
}

ErrorSums flow_errors(const Context& context, const Samples& samples, const FlowOptions& options) {
  if (shrinks_tests()) expect_cpu_bits_in_a_strip<FlowMatcher>(context, options, samples.front());
  FlowMatcher matcher(scored_context(context), options);
  Score total;
  for (const Sample& sample : samples) {
    const Array flow(DType::float32, sample.truth.all.shape());
    matcher.match(sample.first, sample.second, flow);
    total += score(flow, sample.truth.all);
  }
  return total;
}

TEST(Devkit, OurScoresGiveItsCounts) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const fs::path folder = benchmark_folder("kitti-devkit-example");
  const Score disparity =
      score(read_field(folder / "disp_est.png"), read_field(folder / "disp_gt.png"));
  EXPECT_EQ(disparity.outliers, 15164);
  EXPECT_EQ(disparity.pixels, 111326);
  EXPECT_EQ(disparity.estimated.outliers, 14967);
  EXPECT_EQ(disparity.estimated.pixels, 111127);
  const Score flow = score(read_field(folder / "flow_est.png"), read_field(folder / "flow_gt.png"));
  EXPECT_EQ(flow.outliers, 23031);
  EXPECT_EQ(flow.estimated.pixels, 111326);
}

using Accuracy = BackendTest;

TEST_P(Accuracy, OnTheSample) {
  const Samples samples = documented(samples_folder(), Task::stereo, {"Motorcycle"});
  EXPECT_LT(outlier_percent(context, samples, kOverOnePixel, Preset::fast), bound_for(8.13));
  EXPECT_LT(outlier_percent(context, samples, kOverOnePixel, Preset::accurate), bound_for(5.43));
}

TEST_P(Accuracy, OnKittiWholeAndInBands) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const Samples samples = kitti_pairs();
  for (const auto& [preset, figure] : {std::pair{Preset::fast, 3.99}, {Preset::accurate, 2.32}}) {
    const double whole = outlier_percent(context, samples, {}, preset);
    EXPECT_LT(whole, bound_for(figure));
    EXPECT_LT(outlier_percent(context, samples, {}, preset, 64 << 20), whole + 0.2);
  }
}

// This rig has a keystone of 1.5 rows, which a mere shift, roll and scale would make worse.
TEST_P(Accuracy, OnKitti2012) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const Samples samples = documented(benchmark_folder("kitti2012"), Task::stereo,
                                     {"000027_10", "000074_10", "000138_10"});
  EXPECT_LT(outlier_percent(context, samples, {}, Preset::fast), bound_for(4.60));
  EXPECT_LT(outlier_percent(context, samples, {}, Preset::accurate), bound_for(3.20));
}

TEST_P(Accuracy, OfTheOtherCostsOnKitti) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const Samples samples = kitti_pairs();
  for (const auto& [cost, fast, accurate] : {std::tuple{MatchingCost::abs_diff, 8.61, 3.93},
                                             {MatchingCost::multiply, 4.27, 2.43},
                                             {MatchingCost::subtract, 4.38, 2.58}}) {
    for (const auto& [preset, figure] :
         {std::pair{Preset::fast, fast}, {Preset::accurate, accurate}}) {
      EXPECT_LT(outlier_percent(context, samples, {}, preset, StereoOptions().memory_limit, cost),
                bound_for(figure));
    }
  }
}

TEST_P(Accuracy, OnMiddlebury) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const Samples samples = middlebury_pairs();
  EXPECT_LT(outlier_percent(context, samples, kOverOnePixel, Preset::fast), bound_for(11.74));
  EXPECT_LT(outlier_percent(context, samples, kOverOnePixel, Preset::accurate), bound_for(10.06));
}

struct DenseFigures {
  double outlier_percent;  ///< More than a pixel off.
  double
      confidence_gap;  ///< In points, from the real rate: the mean over 10 bins, by their pixels.
};

DenseFigures dense_figures(const Context& context, const Samples& samples,
                           Preset preset = Preset::accurate) {
  double pixels = 0;
  double outliers = 0;
  std::array<double, 10> excess{};
  for (const Sample& sample : samples) {
    StereoOptions options = options_for(preset, {0, sample.truth.disparity_count.value_or(64) - 1});
    options.fill = true;
    const StereoResult result = match(context, options, sample.first, sample.second);
    const Grid<float> truth =
        to_grid(context, sample.truth.visible ? sample.truth.visible : sample.truth.all);
    for (std::size_t i = 0; i < truth.values.size(); ++i) {
      if (std::isnan(truth.values[i])) continue;
      const double miss = std::abs(result.disparity.values[i] - truth.values[i]) <= 1 ? 0 : 1;
      const float confidence = result.confidence.values[i];
      ++pixels;
      outliers += miss;
      excess[std::min(static_cast<int>(10 * confidence), 9)] += confidence - (1 - miss);
    }
  }
  double gap = 0;
  for (const double each : excess) gap += std::abs(each);
  return {100 * outliers / pixels, 100 * gap / pixels};
}

TEST_P(Accuracy, WithFillOnMiddleburyAndEth3d) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  std::set<std::string> names{"terrains_1l", "terrains_1s"};
  for (const std::string scene : {"delivery_area_", "playground_"}) {
    for (const char* const take : {"1l", "1s", "2l", "2s", "3l", "3s"}) names.insert(scene + take);
  }
  const Samples eth3d = documented(benchmark_folder("eth3d"), Task::stereo, names);
  for (const auto& [samples, figure] : {std::pair{middlebury_pairs(), 9.41}, {eth3d, 3.87}}) {
    const DenseFigures figures = dense_figures(context, samples);
    EXPECT_LT(figures.outlier_percent, bound_for(figure));
    EXPECT_LT(figures.confidence_gap, 2);
  }
}

TEST_P(Accuracy, GainsFromTheRefinerOnOtherKindsOfPair) {
  const Sample plain = documented(samples_folder(), Task::stereo, {"Motorcycle"})[0];
  const Grid<float> truth = to_grid(context, plain.truth.all);
  const auto grey = [&](const Array& image, DType dtype, const auto& shade) {
    return render(truth.width, truth.height, 1, dtype,
                  [&](int x, int y, int) { return shade(image.at<std::uint8_t>(y, x, 1), x, y); });
  };
  const auto deep = [](double level, int, int) { return 16 * level; };
  // Each dot is on the same point of the scene in both views.
  Grid<int> dots[2] = {{truth.width, truth.height}, {truth.width, truth.height}};
  for (int i = 0; i < truth.width * truth.height; i += 7 + i * 31 % 41) {
    const int x = i % truth.width;
    const int y = i / truth.width;
    if (!(static_cast<float>(x) >= truth(x, y))) continue;
    dots[0](x, y) = dots[1](x - static_cast<int>(std::lround(truth(x, y))), y) = 80;
  }
  const auto dotted = [&](int view) {
    return [&, view](double level, int x, int y) { return 0.6 * level + dots[view](x, y); };
  };
  const auto flipped = [&](const Array& array) {
    const Array result(array.dtype(), array.shape());
    for (int y = 0; y < truth.height; ++y)
      copy(context, array.slice(0, y, y + 1),
           result.slice(0, truth.height - 1 - y, truth.height - y));
    return result;
  };
  GroundTruth flipped_truth = plain.truth;
  flipped_truth.all = flipped_truth.visible = flipped(plain.truth.all);
  for (const Sample& sample :
       Samples{{"12-bit grey", grey(plain.first, DType::uint16, deep),
                grey(plain.second, DType::uint16, deep), plain.truth},
               {"dots", grey(plain.first, DType::uint8, dotted(0)),
                grey(plain.second, DType::uint8, dotted(1)), plain.truth},
               {"upside down", flipped(plain.first), flipped(plain.second), flipped_truth}}) {
    EXPECT_LT(dense_figures(context, {sample}).outlier_percent,
              0.8 * dense_figures(context, {sample}, Preset::fast).outlier_percent)
        << sample.name;
  }
}

TEST_P(Accuracy, OfFlowOnKitti) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  Samples samples = documented(benchmark_folder("kitti2015"), Task::flow,
                               {"000002_10", "000003_10", "000007_10"});
  const Samples older = documented(benchmark_folder("kitti2012"), Task::flow,
                                   {"000027_10", "000074_10", "000138_10"});
  samples.insert(samples.end(), older.begin(), older.end());
  for (const auto& [options, figure] : {std::pair<FlowOptions, double>{{Preset::fast}, 13.2},
                                        {{Preset::accurate}, 7.0},
                                        {{Preset::fast, MatchingCost::multiply}, 13.8},
                                        {{Preset::accurate, MatchingCost::multiply}, 6.9},
                                        {{Preset::fast, MatchingCost::subtract}, 13.6},
                                        {{Preset::accurate, MatchingCost::subtract}, 6.0}}) {
    EXPECT_LT(flow_errors(context, samples, options).outlier_percent(), bound_for(figure));
  }
}

TEST_P(Accuracy, OfFlowOnSintel) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const Samples samples = documented(
      benchmark_folder("sintel"), Task::flow,
      {"clean/alley_1/frame_0002", "clean/market_5/frame_0002", "final/alley_1/frame_0002",
       "final/bandage_1/frame_0035", "final/market_5/frame_0002", "final/temple_3/frame_0022"});
  const ErrorSums fast = flow_errors(context, samples, {Preset::fast});
  EXPECT_LT(fast.outlier_percent(), bound_for(13.8));
  EXPECT_LT(fast.epe(), bound_for(4.65));
  const ErrorSums accurate = flow_errors(context, samples, {Preset::accurate});
  EXPECT_LT(accurate.outlier_percent(), bound_for(8.9));
  EXPECT_LT(accurate.epe(), bound_for(4.00));
}

TEST_P(Accuracy, OfFlowOnMiddlebury) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const Samples samples = documented(benchmark_folder("middlebury-flow"), Task::flow,
                                     {"Grove2", "RubberWhale", "Urban2"});
  EXPECT_LT(flow_errors(context, samples, {Preset::fast}).epe(), bound_for(0.239));
  EXPECT_LT(flow_errors(context, samples, {Preset::accurate}).epe(), bound_for(0.141));
}

COSTVOL_RUN_ON(Accuracy, both_devices());

double share_inside(const Grid<float>& truth, DisparityRange range) {
  const double middle = (range.min + range.max) / 2.0;
  return share_near(truth, middle, range.max - middle, 0, truth.width) /
         share_near(truth, 0, 1e9, 0, truth.width);
}

TEST(RealPairs, GetARangeThatHoldsThemAndNoFalseAlarm) {
  if (data_root().empty()) GTEST_SKIP() << kNoData;
  const Samples kitti = kitti_pairs();
  const Samples middlebury = middlebury_pairs();
  const Context context = Context::cpu();
  for (const Samples& samples : {kitti, middlebury}) {
    for (const Sample& sample : samples) {
      SCOPED_TRACE(sample.name);
      const PairDiagnosis diagnosis =
          diagnose_pair(context, sample.first, sample.second, {{0, 191}});
      for (const PairProblem& problem : diagnosis.problems) ADD_FAILURE() << problem.message;
      EXPECT_EQ(diagnosis.scene_range.min, 0);
      EXPECT_LT(diagnosis.scene_range.max, 192);
      EXPECT_GT(share_inside(to_grid(context, sample.truth.visible), diagnosis.scene_range), 0.995);
      EXPECT_TRUE(
          diagnose_pair(context, sample.second, sample.first).has(PairProblem::Kind::swapped));
      const std::int64_t height = sample.first.shape()[0];
      EXPECT_TRUE(diagnose_pair(context, sample.first.slice(0, 3, height),
                                sample.second.slice(0, 0, height - 3))
                      .has(PairProblem::Kind::unrectified));
    }
  }
}

}  // namespace
}  // namespace costvol::test
