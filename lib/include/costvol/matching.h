// What the stereo and flow matchers share.
#pragma once

#pragma GCC visibility push(default)
namespace costvol {

/// The longest image side, and the largest size of a disparity.
inline constexpr int kMaxImageSide = 1'000'000;

enum class Preset {
  fast,      ///< For a control loop: one pass of matching, and light filters.
  accurate,  ///< Several times the work, for fewer errors.
};

/// How pixels are compared. All but the first run the correlation operator on the images.
enum class MatchingCost {
  census,    ///< The most accurate, and the quickest.
  abs_diff,  ///< The colours of single pixels. It needs equal exposure, and serves stereo only.
  multiply,  ///< Products of normalised patches.
  subtract,  ///< Absolute differences of gradients, over a window.
};

}  // namespace costvol
#pragma GCC visibility pop
