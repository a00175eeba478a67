// How well a disparity or a flow explains its images, where there is no ground truth.
#pragma once

#include <optional>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

/// Over the checked pixels: those whose whole 3x3 window has values that point into the second
/// image. Both figures are NaN if there are none.
struct PhotometricCheck {
  double photometric_loss;
  double ssim;
  double checked_share;  ///< From 0 to 1.
};

/// Warps `second` by `field`, and compares it with `first`. The images are as for the matchers, and
/// the field is a disparity or a flow with NaN for no value. All three are in host memory.
PhotometricCheck check_photometry(const Context& context, const ConstView& first,
                                  const ConstView& second, const ConstView& field,
                                  std::optional<float> white_level = std::nullopt);

/// An image's channels without alpha: 1 or 3.
int colour_count(const ConstView& image);

/// A host image as the operators take it: (1, colours, height, width), with 1 for white. It is
/// float64, so that a figure made from it does not depend on the device.
Array to_features(const ConstView& image, double white_level);

}  // namespace costvol
#pragma GCC visibility pop
