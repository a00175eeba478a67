// Scores a disparity map or a flow field against its ground truth, as the KITTI devkit does.
//
// Fields are float32 in host memory: (height, width) for disparity, and (height, width, 2) for
// flow. A pixel that is not finite has no value.
#pragma once

#include <cstdint>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

/// An error makes an outlier if it is above both limits. The default is KITTI 2015's D1 and Fl.
struct OutlierRule {
  double pixels = 3;
  double share = 0.05;  ///< Of the true value.

  /// The largest error that is still right.
  double tolerance(double true_size) const {
    return pixels > share * true_size ? pixels : share * true_size;
  }
};

/// Sums over some pixels. Both figures are NaN if there are none.
struct ErrorSums {
  std::int64_t pixels = 0;
  std::int64_t outliers = 0;
  double error_sum = 0;

  ErrorSums& operator+=(const ErrorSums& other);
  double outlier_percent() const;
  /// The mean end-point error, in pixels.
  double epe() const;
};

/// The sums over every ground-truth pixel, with the estimate's holes filled. Add scores up to pool
/// images.
struct Score : ErrorSums {
  ErrorSums estimated;  ///< The same over the pixels that had a value before filling.

  Score& operator+=(const Score& other);
  /// From 0 to 1.
  double density() const;
};

/// `mask` may be `{}`. It is uint8 (height, width), and only pixels that are not 0 in it count.
Score score(const ConstView& estimate, const ConstView& truth, const OutlierRule& rule = {},
            const ConstView& mask = {});

/// The devkit's fill. In each row, a gap takes the smaller of the values at its ends, each
/// component on its own. The first and last rows with values then extend to the top and bottom.
/// Other empty rows get a disparity of -1, or zero flow.
Array fill_like_kitti(const ConstView& estimate);

}  // namespace costvol
#pragma GCC visibility pop
