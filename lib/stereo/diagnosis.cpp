#include "costvol/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "costvol/array.h"
#include "stereo/checks.h"
#include "stereo/image_signs.h"
#include "stereo/row_offset.h"

namespace costvol {
namespace {

// The pyramid is on the host, and mostly too small to be worth a GPU.
Context on_the_host(const Context& context) {
  return Context::cpu(std::shared_ptr<Executor>(std::shared_ptr<void>(), &context.executor()));
}

using Kind = PairProblem::Kind;

// The trustworthy disparities of a coarse match, in full-size pixels.
class SceneSample {
 public:
  SceneSample(const Context& context, const stereo::PairPyramid& pyramid,
              std::optional<DisparityRange> expected)
      : width_(pyramid.full.left.size.width), precision_(static_cast<float>(pyramid.block.width)) {
    constexpr float kLeastConfidence = 0.894F;
    const auto [width, height] = pyramid.coarse.left.size;
    StereoOptions options;
    options.preset = Preset::fast;
    options.range = {-width / 2, width / 2};
    if (expected) {
      options.range.min = std::min(options.range.min, expected->min / pyramid.block.width);
      options.range.max = std::max(options.range.max, expected->max / pyramid.block.width);
    }
    options.memory_limit = 64 << 20;
    options.white_level = kWhiteGrey;
    options.speckle_size = 60;
    options.correct_drift = options.require_evidence = false;
    const Array disparity(DType::float32, {height, width});
    const Array confidence(DType::float32, {height, width});
    StereoMatcher(on_the_host(context), options)
        .match(pyramid.coarse.left.view(), pyramid.coarse.right.view(),
               {disparity, confidence, {}});

    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        if (confidence.at<float>(y, x) >= kLeastConfidence) {
          sorted_.push_back(disparity.at<float>(y, x) * precision_);
        }
      }
    }
    matched_share_ =
        static_cast<double>(sorted_.size()) / static_cast<double>(pyramid.coarse.left.size.area());
    std::ranges::sort(sorted_);
  }

  /// Then the matches may be no more than chance.
  bool is_sparse() const { return matched_share_ < 0.04; }
  double matched_share() const { return matched_share_; }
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
    const int guess = width_ / 8;
    if (sorted_.empty()) return {0, guess};
    // Things too thin to show at the coarse scale are mostly in front of the rest.
    const auto margin = [&](float disparity) { return std::abs(disparity) / 8 + 3 * precision_; };
    const auto lowest = static_cast<int>(std::floor(farthest() - margin(farthest())));
    const auto highest = static_cast<int>(std::ceil(nearest() + margin(nearest())));
    if (is_sparse()) return {0, std::max(highest, guess)};
    return {share_below(0) > 0.03 ? lowest : 0, std::max(highest, 0)};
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
  HostVector<float> sorted_;
  double matched_share_ = 0;
};

std::string percent(double share) { return concat(std::lround(100 * share), " %"); }

std::optional<PairProblem> find_swap(const SceneSample& scene,
                                     std::optional<DisparityRange> range) {
  const bool is_expected = range && static_cast<float>(range->min) <= scene.median();
  if (is_expected || scene.share_below(0) < 0.5 || scene.share_above(0) > 0.1) return std::nullopt;
  return {{Kind::swapped,
           concat("the images look swapped: ", percent(scene.share_below(0)),
                  " of the scene has a negative disparity; give the left image first"),
           true}};
}

// Whether the pair matches far better along its columns.
bool is_turned(const Context& context, const SceneSample& scene, const ConstView& left,
               const ConstView& right) {
  const auto transposed = [](const ConstView& image) {
    Dims shape = image.shape();
    Dims strides = image.strides();
    std::swap(shape[0], shape[1]);
    std::swap(strides[0], strides[1]);
    return ConstView(image.data(), image.dtype(), shape, strides, image.device());
  };
  const SceneSample turned(
      context, stereo::build_pyramid(context, transposed(left), transposed(right)), std::nullopt);
  return !turned.is_sparse() && turned.matched_share() > 2 * scene.matched_share();
}

std::optional<PairProblem> find_mismatch(const stereo::PairPyramid& pyramid,
                                         const SceneSample& scene,
                                         std::optional<stereo::RowOffsets> rows) {
  constexpr float kMostDrift = 14;
  if (rows && rows->typical >= 1.5F && rows->typical <= kMostDrift) {
    return {
        {Kind::unrectified,
         concat("matching points are about ", std::lround(rows->typical),
                " rows apart; the matcher can correct that, but the rig needs calibrating again")}};
  }
  if (rows && rows->typical > kMostDrift) {
    return {{Kind::unrectified,
             concat("the images look unrectified: matching points are about ",
                    std::lround(rows->typical), " rows apart; rectify them first"),
             true}};
  }
  // What is blank matches nothing in any pair, so only texture speaks against this one.
  const double textured = std::max(stereo::textured_share(pyramid.coarse.left),
                                   stereo::textured_share(pyramid.coarse.right));
  const bool is_grave = textured > 0.05 && scene.matched_share() < (rows ? 0.1 : 0.25) * textured;
  if (!is_grave && !scene.is_sparse()) return std::nullopt;
  return {{Kind::no_match,
           concat("the images hardly match: they may ", is_grave ? "" : "lack texture, ",
                  "show different scenes, be far from rectified, or have disparities above half "
                  "their width"),
           is_grave}};
}

// Whether the matcher can follow a drift shows only by trying.
PairProblem try_correcting(const Context& context, const stereo::GreyPair& pair,
                           std::optional<DisparityRange> range, const PairProblem& drift) {
  const auto [width, height] = pair.left.size;
  StereoOptions options;
  options.preset = Preset::fast;
  options.range.min = range ? range->min : 0;
  options.range.max = std::min(options.range.min + std::clamp(width / 4, 1, 255), kMaxImageSide);
  options.memory_limit = 64 << 20;
  options.white_level = kWhiteGrey;
  StereoHealth health{};
  StereoMatcher(on_the_host(context), options)
      .match(pair.left.view(), pair.right.view(),
             {Array(DType::float32, {height, width}), {}, {}, &health});
  if (health.is_swapped)
    return {Kind::swapped, "the images look swapped; give the left image first", true};
  const bool is_corrected = health.shift != 0 || health.roll_degrees != 0;
  if (is_corrected && health.fault() == nullptr) return drift;
  return {Kind::unrectified,
          "the images look unrectified: matching points lie on other rows, and no drift explains "
          "it; rectify them first",
          true};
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
  matching::check_pair("estimate_range", context, {"left", left}, {"right", right});
  return SceneSample(context, stereo::build_pyramid(context, left, right), std::nullopt).range();
}

bool PairDiagnosis::has(PairProblem::Kind kind) const {
  return std::ranges::any_of(problems,
                             [&](const PairProblem& problem) { return problem.kind == kind; });
}

PairDiagnosis diagnose_pair(const Context& context, const ConstView& left, const ConstView& right,
                            std::optional<DisparityRange> range) {
  matching::check_pair("diagnose_pair", context, {"left", left}, {"right", right});
  if (range) range->validate();
  const stereo::PairPyramid pyramid = stereo::build_pyramid(context, left, right);
  const SceneSample scene(context, pyramid, range);
  const auto rows = stereo::measure_row_offsets(Cpu(context.executor()), pyramid);

  PairDiagnosis diagnosis{{}, scene.range()};
  // Each of these spoils the evidence for those after it.
  if (stereo::is_mosaic(pyramid.full.left) && stereo::is_mosaic(pyramid.full.right)) {
    diagnosis.problems.push_back(
        {Kind::mosaic,
         "the images are raw Bayer mosaics, whose pattern would be matched as texture", true});
  } else if (std::optional<PairProblem> mismatch = find_mismatch(pyramid, scene, rows)) {
    const bool is_drift = mismatch->kind == Kind::unrectified && !mismatch->is_grave;
    if (is_drift) {
      mismatch = try_correcting(context, pyramid.full, range, *mismatch);
      // The coarse match has not followed the drift, so its negative disparities are mere chance.
      diagnosis.scene_range = {
          0, std::max(diagnosis.scene_range.max, pyramid.full.left.size.width / 8)};
    }
    if ((mismatch->is_grave || is_drift) && is_turned(context, scene, left, right)) {
      mismatch = {Kind::unrectified,
                  "the images match along their columns: they may be photographs whose EXIF "
                  "rotation was ignored, or come from a stacked rig, which needs its calibration",
                  true};
    }
    diagnosis.problems.push_back(*mismatch);
  } else if (const auto swap = find_swap(scene, range)) {
    diagnosis.problems.push_back(*swap);
  } else if (range) {
    find_range_problems(scene, *range, diagnosis.problems);
  }
  return diagnosis;
}

}  // namespace costvol
