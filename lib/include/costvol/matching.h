// What the stereo and flow matchers share.
#pragma once

#include <array>
#include <optional>

#include "costvol/context.h"

#pragma GCC visibility push(default)
namespace costvol {

/// The longest image side, and the largest size of a disparity.
inline constexpr int kMaxImageSide = 1'000'000;

enum class Preset {
  fast,      ///< For a control loop: one pass of matching, and light filters.
  accurate,  ///< Several times the work, for fewer errors.
};
constexpr auto names_of(Preset /*any*/) { return std::array{"fast", "accurate"}; }

/// How pixels are compared. All but the first run the correlation operator on the images.
enum class MatchingCost {
  census,    ///< The most accurate, and the quickest.
  abs_diff,  ///< The colours of single pixels. It needs equal exposure, and serves stereo only.
  multiply,  ///< Products of normalised patches.
  subtract,  ///< Absolute differences of gradients, over a window.
};
constexpr auto names_of(MatchingCost /*any*/) {
  return std::array{"census", "abs_diff", "multiply", "subtract"};
}

/// What is white in an image that uses its type's whole range: 255, 65535, or 1 for floats.
float full_white(DType dtype);

/// What the matchers take for white in each of two host images, if their `white_level` is `given`.
std::array<float, 2> white_levels(const Context& context, const ConstView& first,
                                  const ConstView& second,
                                  std::optional<float> given = std::nullopt);

}  // namespace costvol
#pragma GCC visibility pop
