#include "eval/disparity_score.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/array.h"
#include "costvol/stereo.h"

namespace costvol::eval {
namespace {

bool has_values(const ConstView& map, std::int64_t y) {
  for (std::int64_t x = 0; x < map.shape()[1]; ++x) {
    if (!std::isnan(map.at<float>(y, x))) return true;
  }
  return false;
}

// The devkit's fill is `fill_holes`, except that it leaves empty rows between others at -1.
Array filled_like_devkit(const ConstView& estimate) {
  const Context context = Context::cpu(1);
  Array filled = copy_to(context, estimate, Device::cpu());
  fill_holes(context, filled);
  const std::int64_t width = estimate.shape()[1];
  std::int64_t previous = -1;
  for (std::int64_t y = 0; y < estimate.shape()[0]; ++y) {
    if (!has_values(estimate, y)) continue;
    if (previous >= 0) {
      std::fill_n(&filled.at<float>(previous + 1, 0), (y - previous - 1) * width, -1.0F);
    }
    previous = y;
  }
  return filled;
}

double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

DisparityScore& DisparityScore::operator+=(const DisparityScore& other) {
  pixels += other.pixels;
  outliers += other.outliers;
  estimated += other.estimated;
  return *this;
}

double DisparityScore::outlier_percent() const { return 100 * ratio(outliers, pixels); }
double DisparityScore::density() const { return ratio(estimated, pixels); }

void check_comparable(const ConstView& estimate, const ConstView& truth) {
  require_host("score: estimate", estimate);
  require_host("score: truth", truth);
  if (estimate.shape() != truth.shape()) {
    fail("score: estimate is ", to_string(estimate.shape()), " and truth is ",
         to_string(truth.shape()), "; they must be the same size");
  }
}

DisparityScore score_disparity(const ConstView& estimate, const ConstView& truth,
                               OutlierRule rule) {
  require_float_map("score: estimate", estimate);
  require_float_map("score: truth", truth);
  check_comparable(estimate, truth);
  const Array filled = filled_like_devkit(estimate);
  DisparityScore score;
  for (std::int64_t y = 0; y < truth.shape()[0]; ++y) {
    for (std::int64_t x = 0; x < truth.shape()[1]; ++x) {
      const double expected = truth.at<float>(y, x);
      if (std::isnan(expected)) continue;
      const double error = std::abs(filled.at<float>(y, x) - expected);
      score += {1, rule.counts(error, std::abs(expected)) ? 1 : 0,
                std::isnan(estimate.at<float>(y, x)) ? 0 : 1};
    }
  }
  return score;
}

}  // namespace costvol::eval
