// Measures how well a pair is rectified, by matching corners in two dimensions.
#pragma once

#include <optional>

#include "stereo/grey_image.h"

namespace costvol::stereo {

struct RowOffsets {
  float typical;  ///< The median number of rows between a corner and its match.
  /// Their mean, with each capped at kMostRowError. It also shows an error at the image's rim.
  float mean_error;
};
inline constexpr float kMostRowError = 1.5F;

/// Nothing unless enough corners match.
std::optional<RowOffsets> measure_row_offsets(const Cpu& cpu, const PairPyramid& pyramid);

}  // namespace costvol::stereo
