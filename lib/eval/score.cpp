#include "costvol/score.h"

#include <algorithm>

#include "core/view_checks.h"
#include "costvol/field.h"

namespace costvol {
namespace {

double ratio(double part, std::int64_t whole) {
  return whole == 0 ? NAN : part / static_cast<double>(whole);
}

// Gives false if the row has no value at all.
bool fill_row(const ConstView& estimate, std::int64_t y, const View& filled) {
  const std::int64_t width = estimate.shape()[1];
  const auto fill = [&](std::int64_t begin, std::int64_t end, FieldValue value) {
    for (std::int64_t x = begin; x < end; ++x) set_value(filled, x, y, value);
  };
  FieldValue before = kNoValue;
  std::int64_t gap = 0;
  for (std::int64_t x = 0; x < width; ++x) {
    const FieldValue here = value_at(estimate, x, y);
    if (!here.has_value()) continue;
    if (gap < x) fill(gap, x, {std::fmin(before.u, here.u), std::fmin(before.v, here.v)});
    set_value(filled, x, y, here);
    before = here;
    gap = x + 1;
  }
  fill(gap, width, gap > 0 ? before : FieldValue{is_flow(estimate) ? 0.0 : -1.0, 0});
  return gap > 0;
}

void check_arguments(const ConstView& estimate, const ConstView& truth, const OutlierRule& rule,
                     const ConstView& mask) {
  require_field("score: estimate", estimate);
  require_field("score: truth", truth);
  if (estimate.shape() != truth.shape()) {
    fail("score: estimate is ", describe_field(estimate), " and truth is ", describe_field(truth),
         "; they must be alike");
  }
  if (!(rule.pixels >= 0 && rule.share >= 0)) {
    fail("score: the rule's limits are ", rule.pixels, " and ", rule.share,
         "; they must be at least 0");
  }
  if (!mask) return;
  require_host("score: mask", mask);
  const Dims shape{truth.shape()[0], truth.shape()[1]};
  if (mask.dtype() != DType::uint8 || mask.shape() != shape) {
    fail("score: mask is ", to_string(mask.dtype()), " ", to_string(mask.shape()),
         "; it must be uint8 ", to_string(shape));
  }
}

}  // namespace

ErrorSums& ErrorSums::operator+=(const ErrorSums& other) {
  pixels += other.pixels;
  outliers += other.outliers;
  error_sum += other.error_sum;
  return *this;
}

double ErrorSums::outlier_percent() const {
  return ratio(100 * static_cast<double>(outliers), pixels);
}
double ErrorSums::epe() const { return ratio(error_sum, pixels); }

Score& Score::operator+=(const Score& other) {
  ErrorSums::operator+=(other);
  estimated += other.estimated;
  return *this;
}

double Score::density() const { return ratio(static_cast<double>(estimated.pixels), pixels); }

Array fill_like_kitti(const ConstView& estimate) {
  require_field("fill_like_kitti: estimate", estimate);
  Array filled(DType::float32, estimate.shape());
  const std::int64_t height = estimate.shape()[0];
  std::int64_t first = height;
  std::int64_t last = -1;
  for (std::int64_t y = 0; y < height; ++y) {
    if (!fill_row(estimate, y, filled)) continue;
    first = std::min(first, y);
    last = y;
  }
  for (std::int64_t y = 0; y < height && last >= 0; ++y) {
    const std::int64_t source = std::clamp(y, first, last);
    if (source == y) continue;
    std::copy_n(&filled.at<float>(source), filled.strides()[0], &filled.at<float>(y));
  }
  return filled;
}

Score score(const ConstView& estimate, const ConstView& truth, const OutlierRule& rule,
            const ConstView& mask) {
  check_arguments(estimate, truth, rule, mask);
  const Array filled = fill_like_kitti(estimate);
  Score total;
  for_pixels(truth, [&](std::int64_t x, std::int64_t y) {
    const FieldValue expected = value_at(truth, x, y);
    if (!expected.has_value() || (mask && mask.at<std::uint8_t>(y, x) == 0)) return;
    const double error = (value_at(filled, x, y) - expected).length();
    const ErrorSums pixel{1, error > rule.tolerance(expected.length()) ? 1 : 0, error};
    static_cast<ErrorSums&>(total) += pixel;
    if (value_at(estimate, x, y).has_value()) total.estimated += pixel;
  });
  return total;
}

}  // namespace costvol
