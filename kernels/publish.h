// Writes part of a fixed-point disparity plane to the caller's float maps.
#pragma once

#include <cstring>

#include "kernels/aggregate.h"
#include "kernels/features.h"

namespace costvol::kernels {

struct PublishArgs {
  Size size;      ///< Of the maps.
  Offset origin;  ///< Where the maps' first pixel is in the planes.
  Candidates candidates;
  int sign;  ///< -1 for the right view, whose candidates are the negated disparities.
  Plane<const Disparity> disparity;
  Matches matches;
  FloatMap disparity_map;
  FloatMap confidence_map;
};

COSTVOL_HOST_DEVICE inline float to_pixels(Disparity value, int sign) {
  // CUDA's own NaN has other bits than the CPU's.
  constexpr std::uint32_t kQuietNan = 0x7FC00000;
  float no_value = 0;
  memcpy(&no_value, &kQuietNan, sizeof no_value);
  // Negating the integer keeps 0 from becoming -0.
  const auto pixels = static_cast<float>(value * sign) * (1.0F / kOnePixel);
  return value == kNoDisparity ? no_value : pixels;
}

/// High when the winner is far ahead of every distinct rival and is a good match in itself.
COSTVOL_HOST_DEVICE inline float confidence_of(Disparity value, int first_candidate, Winner winner,
                                               Rivals rivals) {
  const auto best = static_cast<int>(winner >> kWinnerSumShift);
  const auto other = static_cast<int>(rivals >> 16);
  const int matched = first_candidate + static_cast<int>(winner & kWinnerCandidateMask);
  const int lead = other - best;
  const float confidence =
      static_cast<float>(lead * lead) / static_cast<float>(lead * lead + 4 * best * best + 256);
  return magnitude(value - matched * kOnePixel) <= 3 * kOnePixel / 2 ? confidence : 0.0F;
}

void publish(const Cpu& cpu, const PublishArgs& args);
void publish(const Cuda& cuda, const PublishArgs& args);

}  // namespace costvol::kernels
