// An edge-aware, slant-aware weighted median. Neighbours on a sparse disc each extend their own
// plane to the centre and vote for that disparity, more strongly the closer their colour is.
#pragma once

#include "kernels/stereo/aggregate.h"
#include "kernels/stereo/plane_fit.h"

namespace costvol::stereo {

/// The disc has this radius in taps, and the taps are this many pixels apart.
inline constexpr int kMedianRadius = 3;
inline constexpr int kMedianSpacing = 3;
inline constexpr int kMedianTaps = 37;

COSTVOL_HOST_DEVICE constexpr bool on_median_disc(int i, int j) {
  return i * i + j * j <= kMedianRadius * (kMedianRadius + 1);
}

/// A tap weighs max(0, kColourReach - colour distance)^2 + kLeastWeight.
inline constexpr int kColourReach = 24;
inline constexpr int kLeastWeight = 9;
/// Votes are rounded to 1/16 px, which shortens the search for the median.
inline constexpr int kVoteShift = kSubpixelBits - 4;
/// A hole gets a value if taps with one have more than 1 / kHoleSupport of the weight in the image,
/// and the other view sees nothing there that is over kOcclusionMargin px nearer. So mismatches are
/// mended, while occlusions stay holes.
inline constexpr int kHoleSupport = 6;
inline constexpr int kOcclusionMargin = 2;

/// The result is the lowest vote that, with those below it, has at least half of the weight.
struct MedianArgs {
  Size size;
  Candidates candidates;  ///< The result stays within these.
  int sign;               ///< 1 if higher candidates are nearer, else -1.
  Raster<const Winner> other_winners;
  Raster<const Colour> guide;
  Raster<const Slopes> slopes;
  Raster<const Disparity> input;
  Raster<Disparity> output;
};

void weighted_median(const Cpu& cpu, const MedianArgs& args);
void weighted_median(const Cuda& cuda, const MedianArgs& args);

}  // namespace costvol::stereo
