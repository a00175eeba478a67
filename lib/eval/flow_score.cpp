#include "eval/flow_score.h"

#include <cmath>

#include "core/message.h"
#include "core/view_checks.h"
#include "eval/disparity_score.h"

namespace costvol::eval {

FlowScore& FlowScore::operator+=(const FlowScore& other) {
  pixels += other.pixels;
  outliers += other.outliers;
  error_sum += other.error_sum;
  return *this;
}

double FlowScore::outlier_percent() const {
  return 100 * static_cast<double>(outliers) / static_cast<double>(pixels);
}
double FlowScore::end_point_error() const { return error_sum / static_cast<double>(pixels); }

FlowScore score_flow(const ConstView& estimate, const ConstView& truth) {
  require_flow_field("score: estimate", estimate);
  require_flow_field("score: truth", truth);
  check_comparable(estimate, truth);
  FlowScore score;
  for (std::int64_t y = 0; y < truth.shape()[0]; ++y) {
    for (std::int64_t x = 0; x < truth.shape()[1]; ++x) {
      const double u = truth.at<float>(y, x, 0);
      const double v = truth.at<float>(y, x, 1);
      if (std::isnan(u) || std::isnan(v)) continue;
      const double error =
          std::hypot(estimate.at<float>(y, x, 0) - u, estimate.at<float>(y, x, 1) - v);
      if (!std::isfinite(error)) fail("score: estimate has no value at (", x, ", ", y, ")");
      score += {1, kKittiD1.counts(error, std::hypot(u, v)) ? 1 : 0, error};
    }
  }
  return score;
}

}  // namespace costvol::eval
