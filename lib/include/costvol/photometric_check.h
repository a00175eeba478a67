// --check: how well a disparity or a flow explains its images, where there is no ground truth.
#pragma once

#include <optional>
#include <string>

#include "costvol/context.h"
#include "images.h"

namespace costvol::cli {

inline constexpr const char* kCheckHelp =
    "Warp the second image by the result, and report the photometric loss and SSIM";

/// Over the checked pixels: those whose whole 3x3 window has values that point into the second
/// image. Both figures are NaN if there are none.
struct Check {
  double photometric_loss;
  double ssim;
  double checked_share;

  /// For the console, with its line break.
  std::string line() const;
};

/// The images are as `load_image` gives them. `field` belongs to the first, and is a float32
/// disparity (H, W) or flow (H, W, 2) in host memory, with NaN for no value.
Check check_field(const Context& context, const ConstView& first, const ConstView& second,
                  const ConstView& field, std::optional<float> white_level);

}  // namespace costvol::cli
