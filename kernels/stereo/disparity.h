// How the stereo stages store disparity: in fixed point, so that every back end gets the same bits.
#pragma once

#include <cstdint>

#include "kernels/common/raster.h"

namespace costvol::stereo {

using Disparity = std::int32_t;

inline constexpr int kSubpixelBits = 8;
inline constexpr Disparity kOnePixel = 1 << kSubpixelBits;
/// So far from any real value that every test of nearness fails, and none overflows.
inline constexpr Disparity kNoDisparity = -(1 << 30);

COSTVOL_HOST_DEVICE constexpr int nearest_pixel(Disparity value) {
  return (value + kOnePixel / 2) >> kSubpixelBits;
}

/// The whole disparities that are tried. Candidate k pairs column x of the view's own image with
/// column x - (first + k) of the other.
struct Candidates {
  int first = 0;
  int count = 0;

  COSTVOL_HOST_DEVICE int last() const { return first + count - 1; }
  COSTVOL_HOST_DEVICE Disparity lowest() const { return first * kOnePixel; }
  COSTVOL_HOST_DEVICE Disparity highest() const { return last() * kOnePixel; }
  /// The same pairings, seen from the other image.
  Candidates reversed() const { return {-last(), count}; }
};

}  // namespace costvol::stereo
