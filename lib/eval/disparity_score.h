// Scores a disparity map as the KITTI 2015 devkit does: holes are filled, then errors counted.
#pragma once

#include <cstdint>

#include "costvol/view.h"

namespace costvol::eval {

/// An error counts if it is above both limits.
struct OutlierRule {
  double pixels;
  double share_of_truth;

  bool counts(double error, double true_size) const {
    return !(error <= pixels || error <= share_of_truth * true_size);
  }
};

inline constexpr OutlierRule kKittiD1{3, 0.05};
inline constexpr OutlierRule kOverOnePixel{1, 0};

/// Counts of ground-truth pixels. Add them up to pool images.
struct DisparityScore {
  std::int64_t pixels = 0;
  std::int64_t outliers = 0;
  std::int64_t estimated = 0;  ///< Those that had a value before filling.

  DisparityScore& operator+=(const DisparityScore& other);
  double outlier_percent() const;
  double density() const;
};

/// Throws unless both are on the host, and of one shape.
void check_comparable(const ConstView& estimate, const ConstView& truth);

/// Both maps are on the host, with NaN for no value.
DisparityScore score_disparity(const ConstView& estimate, const ConstView& truth, OutlierRule rule);

}  // namespace costvol::eval
