// Puts a matcher's own score on the refiner's scale, so that one threshold serves both presets.
#pragma once

#include "kernels/common/raster.h"

namespace costvol {

/// The share of values within a pixel of the truth, as measured on real pairs, at the scores 0,
/// 1/16, 1/4, 1/2, 3/4 and 1. Straight lines join them.
struct ChanceTable {
  static constexpr int kKnots = 6;
  float chances[kKnots];

  COSTVOL_HOST_DEVICE static constexpr float score_at(int knot) {
    return knot == 1 ? 0.0625F : static_cast<float>(larger(knot - 1, 0)) / 4;
  }
  COSTVOL_HOST_DEVICE constexpr float slope_after(int knot) const {
    return (chances[knot + 1] - chances[knot]) / (score_at(knot + 1) - score_at(knot));
  }
  /// The line bends one way only, so it is the lowest of its pieces.
  COSTVOL_HOST_DEVICE constexpr float chance_of(float score) const {
    float chance = 1;
    for (int knot = 0; knot + 1 < kKnots; ++knot)
      chance = smaller(chance, (score - score_at(knot)) * slope_after(knot) + chances[knot]);
    return chance;
  }
};

}  // namespace costvol
