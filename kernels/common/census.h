// The census: which of a pixel's neighbours are darker than it. It survives a change of exposure.
#pragma once

#include <cstdint>

#include "kernels/common/raster.h"

namespace costvol {

/// Bit i is set where neighbour i is darker than the centre.
using Census = std::uint16_t;

inline constexpr int kCensusBits = 16;
inline constexpr int kCensusRadius = 3;

/// The black squares of a diamond. They match as well as the 62 bits of a full 9x7 window.
COSTVOL_HOST_DEVICE constexpr Offset census_neighbour(int bit) {
  constexpr Offset kNeighbours[kCensusBits] = {
      {0, -3}, {-1, -2}, {1, -2}, {-2, -1}, {0, -1}, {2, -1}, {-3, 0}, {-1, 0},
      {1, 0},  {3, 0},   {-2, 1}, {0, 1},   {2, 1},  {-1, 2}, {1, 2},  {0, 3}};
  return kNeighbours[bit];
}

}  // namespace costvol
