// Writes part of a fixed-point disparity raster to the caller's float maps.
#pragma once

#include "kernels/common/chance.h"
#include "kernels/stereo/aggregate.h"

namespace costvol::stereo {

/// A quiet NaN. Spelled out, as CUDA's own has other bits than the CPU's.
inline constexpr int kNoValueBits = 0x7FC00000;
COSTVOL_HOST_DEVICE inline float no_value() {
#ifdef __CUDA_ARCH__
  return __int_as_float(kNoValueBits);
#else
  return __builtin_bit_cast(float, kNoValueBits);
#endif
}

/// With `lead` the winner's distance to its nearest distinct rival, a value's score is
///
///   lead^2 / (lead^2 + kDoubtPerCost best^2 + kLeastDoubt)
///
/// or 0 if the filters have moved the value too far from the winner for that to apply. In a range
/// too short for a distinct rival the neighbours stand in, and a lone candidate has no lead.
inline constexpr int kDoubtPerCost = 4;
inline constexpr int kLeastDoubt = 256;
inline constexpr Disparity kLargestTrustedMove = 3 * kOnePixel / 2;

COSTVOL_HOST_DEVICE constexpr ChanceTable score_table() {
  return {{0.5F, 0.7F, 0.88F, 0.95F, 0.98F, 1}};
}

struct PublishArgs {
  Size size;      ///< Of the maps.
  Offset origin;  ///< Where the maps' first pixel is in the rasters.
  Candidates candidates;
  int sign;  ///< -1 for the right view, whose candidates are the negated disparities.
  Raster<const Disparity> disparity;
  Matches matches;
  int match_row_step;  ///< 2 if `matches` has only the even rows, else 1.
  int match_rows;
  FloatMap disparity_map;
  FloatMap confidence_map;
  Raster<const float> chances = {};  ///< If there are any, they take the place of the table.

  /// The rows of `matches` on either side of a raster's row. The more confident one counts.
  COSTVOL_HOST_DEVICE int match_row_above(int y) const { return y / match_row_step; }
  COSTVOL_HOST_DEVICE int match_row_below(int y) const {
    return smaller((y + match_row_step - 1) / match_row_step, match_rows - 1);
  }
};

void publish(const Cpu& cpu, const PublishArgs& args);
void publish(const Cuda& cuda, const PublishArgs& args);

}  // namespace costvol::stereo
