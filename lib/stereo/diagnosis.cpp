#include "costvol/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "costvol/array.h"
#include "stereo/checks.h"
#include "stereo/row_offset.h"

namespace costvol {
namespace {

using Kind = PairProblem::Kind;

// The trustworthy disparities of a coarse match, in full-size pixels.
class SceneSample {
 public:
  SceneSample(const Context& context, const stereo::PairPyramid& pyramid)
      : width_(pyramid.full.left.size.width), precision_(static_cast<float>(pyramid.factor)) {
    constexpr float kLeastConfidence = 0.3F;
    constexpr int kMostCoarseDisparity = 1000;
    const auto [width, height] = pyramid.coarse.left.size;
    StereoOptions options;
    options.range.max = std::min(width / 2, kMostCoarseDisparity);
    options.range.min = -options.range.max;
    options.white_level = kernels::kWhiteGrey;
    options.speckle_size = 60;
    const Array disparity(DType::float32, {height, width});
    const Array confidence(DType::float32, {height, width});
    // The images are on the host now, and too small to be worth a GPU.
    const std::shared_ptr<Executor> borrowed(std::shared_ptr<void>(), &context.executor());
    StereoMatcher(Context::cpu(borrowed), options)
        .match(pyramid.coarse.left.view(), pyramid.coarse.right.view(),
               {disparity, confidence, {}});

    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        if (confidence.at<float>(y, x) >= kLeastConfidence)
          sorted_.push_back(disparity.at<float>(y, x) * precision_);
      }
    }
    if (std::ssize(sorted_) * 25 < pyramid.coarse.left.size.area()) sorted_.clear();
    std::ranges::sort(sorted_);
  }

  bool empty() const { return sorted_.empty(); }
  float median() const { return quantile(0.5); }
  // A few false matches must not stretch the range.
  float farthest() const { return quantile(0.005); }
  float nearest() const { return quantile(0.9995); }

  double share_below(int disparity) const {
    return share_under(static_cast<float>(disparity) - precision_);
  }
  double share_above(int disparity) const {
    return 1 - share_under(static_cast<float>(disparity) + precision_);
  }

  DisparityRange range() const {
    if (empty()) return {0, width_ / 8};
    // Things too thin to show at the coarse scale are mostly in front of the rest.
    const auto margin = [&](float disparity) { return std::abs(disparity) / 8 + 3 * precision_; };
    const bool has_negatives = share_below(0) > 0.03;
    return {has_negatives ? static_cast<int>(std::floor(farthest() - margin(farthest()))) : 0,
            std::max(0, static_cast<int>(std::ceil(nearest() + margin(nearest()))))};
  }

 private:
  float quantile(double share) const {
    return sorted_[static_cast<std::size_t>(share * static_cast<double>(sorted_.size() - 1))];
  }
  double share_under(float limit) const {
    const auto count = std::ranges::lower_bound(sorted_, limit) - sorted_.begin();
    return static_cast<double>(count) / static_cast<double>(sorted_.size());
  }

  int width_;
  float precision_;
  std::vector<float> sorted_;
};

std::string percent(double share) { return concat(std::lround(100 * share), " %"); }

std::optional<PairProblem> find_swap(const SceneSample& scene,
                                     std::optional<DisparityRange> range) {
  const bool is_expected = range && static_cast<float>(range->min) <= scene.median();
  if (is_expected || scene.share_below(0) < 0.5 || scene.share_above(0) > 0.1) return std::nullopt;
  return {
      {Kind::swapped, concat("the images look swapped: ", percent(scene.share_below(0)),
                             " of the scene has a negative disparity; give the left image first")}};
}

void find_range_problems(const SceneSample& scene, DisparityRange range,
                         std::vector<PairProblem>& problems) {
  if (scene.share_above(range.max) >= 0.01) {
    problems.push_back(
        {Kind::too_near,
         concat(percent(scene.share_above(range.max)),
                " of the scene is nearer than the range allows: disparities reach about ",
                std::lround(scene.nearest()), " and the maximum is ", range.max)});
  }
  if (scene.share_below(range.min) > 0.03) {
    problems.push_back(
        {Kind::too_far,
         concat(percent(scene.share_below(range.min)),
                " of the scene is farther than the range allows: disparities fall to about ",
                std::lround(scene.farthest()), " and the minimum is ", range.min)});
  }
}

}  // namespace

DisparityRange estimate_range(const Context& context, const ConstView& left,
                              const ConstView& right) {
  stereo::check_pair("estimate_range", context, left, right);
  return SceneSample(context, stereo::build_pyramid(context, left, right)).range();
}

bool PairDiagnosis::has(PairProblem::Kind kind) const {
  return std::ranges::any_of(problems,
                             [&](const PairProblem& problem) { return problem.kind == kind; });
}

PairDiagnosis diagnose_pair(const Context& context, const ConstView& left, const ConstView& right,
                            std::optional<DisparityRange> range) {
  stereo::check_pair("diagnose_pair", context, left, right);
  if (range) range->validate();
  const stereo::PairPyramid pyramid = stereo::build_pyramid(context, left, right);
  const SceneSample scene(context, pyramid);
  const int row_offset = stereo::typical_row_offset(Cpu(context.executor()), pyramid).value_or(0);

  // Each of these spoils the evidence for those after it.
  PairDiagnosis diagnosis{{}, scene.range()};
  if (row_offset >= 2) {
    diagnosis.problems.push_back(
        {Kind::unrectified, concat("the images look unrectified: matching points are about ",
                                   row_offset, " rows apart; rectify them first")});
  } else if (scene.empty()) {
    diagnosis.problems.push_back({Kind::no_match,
                                  "the images hardly match: they may lack texture, show different "
                                  "scenes, or be far from rectified"});
  } else if (const auto swap = find_swap(scene, range)) {
    diagnosis.problems.push_back(*swap);
  } else if (range) {
    find_range_problems(scene, *range, diagnosis.problems);
  }
  return diagnosis;
}

}  // namespace costvol
