// Measures how well a pair is rectified, by matching corners in two dimensions.
#pragma once

#include <optional>

#include "stereo/grey_image.h"

namespace costvol::stereo {

/// The median number of rows between a corner and its match, if enough corners match.
std::optional<int> typical_row_offset(const Cpu& cpu, const PairPyramid& pyramid);

}  // namespace costvol::stereo
