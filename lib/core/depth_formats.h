// How depth and points lie in memory, for the kernels that make them and the files that hold them.
#pragma once

#include <cmath>
#include <cstdint>

#include "costvol/host_device.h"

namespace costvol {

/// Where a coloured point has its colour, and the floats of such a point.
inline constexpr int kColourWord = 4;
inline constexpr int kColouredPointWords = 8;

/// 0 for NaN, and for what 16 bits cannot hold.
COSTVOL_HOST_DEVICE inline std::uint16_t to_millimetres(float metres) {
  const float millimetres = metres * 1000;
  return static_cast<std::uint16_t>(
      rintf(millimetres >= 0 && millimetres < 65535.5F ? millimetres : 0));
}

}  // namespace costvol
