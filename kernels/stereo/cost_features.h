// The features that the correlation operator compares, for the costs other than census.
//
// They hold small whole numbers, so the operator's float sums are exact in any order, and every
// back end still gives the same bits.
#pragma once

#include <cmath>

#include "core/backend.h"
#include "costvol/stereo.h"
#include "kernels/common/image.h"

namespace costvol::stereo {

/// A patch for `multiply` has this length, up to rounding.
inline constexpr int kPatchLength = 255;
inline constexpr int kFeatureRadius = 2;
inline constexpr int kFeatureSide = 2 * kFeatureRadius + 1;

COSTVOL_HOST_DEVICE constexpr int feature_channels(MatchingCost cost) {
  return cost == MatchingCost::multiply ? kFeatureSide * kFeatureSide : 3;
}

struct CostFeaturesArgs {
  MatchingCost cost;
  Size image;
  Raster<const Grey> grey;
  Raster<const Colour> colour;
  /// Row i of the features is image row `first_row + i * row_step`. The image's border repeats.
  int first_row;
  int row_step;
  int rows;
  Raster<float> features;  ///< All rows of a channel, then those of the next.
};

COSTVOL_HOST_DEVICE inline void write_cost_features(const CostFeaturesArgs& args, int x, int row) {
  constexpr int kCount = kFeatureSide * kFeatureSide;
  const int y = clamped(args.first_row + row * args.row_step, 0, args.image.height - 1);
  const auto write = [&](int channel, int value) {
    args.features(x, channel * args.rows + row) = static_cast<float>(value);
  };
  if (args.cost == MatchingCost::abs_diff) {
    for (int channel = 0; channel < 3; ++channel) {
      write(channel, static_cast<int>(args.colour(x, y) >> (8 * channel) & 255));
    }
    return;
  }

  // In sixteenths of a grey level.
  int patch[kCount];
  int sum = 0;
  for (int i = 0; i < kFeatureSide; ++i) {
    const Grey* const line =
        args.grey.row(clamped(y + i - kFeatureRadius, 0, args.image.height - 1));
    for (int j = 0; j < kFeatureSide; ++j) {
      patch[i * kFeatureSide + j] =
          line[clamped(x + j - kFeatureRadius, 0, args.image.width - 1)] >> 4;
      sum += patch[i * kFeatureSide + j];
    }
  }

  if (args.cost == MatchingCost::multiply) {
    std::int64_t squares = 0;
    for (int& value : patch) {
      value = kCount * value - sum;
      squares += std::int64_t{value} * value;
    }
    const float to_unit = squares == 0 ? 0 : kPatchLength / sqrtf(static_cast<float>(squares));
    for (int i = 0; i < kCount; ++i) {
      const auto halves = static_cast<int>(static_cast<float>(2 * patch[i]) * to_unit);
      write(i, halves - halves / 2);  // To nearest, without a call to the maths library.
    }
    return;
  }

  // Clipping keeps strong edges from outweighing the texture around them.
  constexpr int kClip = 48;
  const int* const centre = patch + kCount / 2;
  const auto sobel = [&](int along, int across) {
    const auto slope = [&](int offset) { return centre[offset + along] - centre[offset - along]; };
    return slope(-across) + 2 * slope(0) + slope(across);
  };
  write(0, 2 * clamped(sobel(1, kFeatureSide) / 8, -kClip, kClip));
  write(1, clamped(sobel(kFeatureSide, 1) / 8, -kClip, kClip));
  write(2, clamped(*centre - sum / kCount, -kClip, kClip));
}

void cost_features(const Cpu& cpu, const CostFeaturesArgs& args);
void cost_features(const Cuda& cuda, const CostFeaturesArgs& args);

}  // namespace costvol::stereo
