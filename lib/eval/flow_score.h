// Scores a flow field by its end-point error, and by KITTI 2015's rule for outliers.
#pragma once

#include <cstdint>

#include "costvol/view.h"

namespace costvol::eval {

/// Sums over ground-truth pixels. Add them up to pool images.
struct FlowScore {
  std::int64_t pixels = 0;
  std::int64_t outliers = 0;  ///< Off by more than 3 px and more than 5 %.
  double error_sum = 0;

  FlowScore& operator+=(const FlowScore& other);
  double outlier_percent() const;
  double end_point_error() const;
};

/// Both fields are on the host. The estimate must have a value wherever the truth has.
FlowScore score_flow(const ConstView& estimate, const ConstView& truth);

}  // namespace costvol::eval
