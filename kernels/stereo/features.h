// Describes each pixel by a census and a gradient, which both survive a change of exposure.
#pragma once

#include <cstdint>

#include "core/backend.h"
#include "kernels/common/census.h"
#include "kernels/common/image.h"

namespace costvol::stereo {

/// Four times the horizontal Sobel response, clipped to +-127, plus 128.
using Gradient = std::uint8_t;

/// Dropping these bits of grey keeps the Sobel sum within 16 bits.
inline constexpr int kSobelShift = 4;

struct Features {
  Raster<Census> census;
  Raster<Gradient> gradient;
};

struct DescribeArgs {
  Size size;
  int census_row_step;  ///< 1, or 2 for a census raster that holds only the even rows.
  Raster<const Grey> grey;
  Features features;

  COSTVOL_HOST_DEVICE int clamped_grey(int x, int y) const {
    return grey(clamped(x, 0, size.width - 1), clamped(y, 0, size.height - 1));
  }
  COSTVOL_HOST_DEVICE bool has_census(int y) const { return census_row_step == 1 || y % 2 == 0; }
  COSTVOL_HOST_DEVICE Census* census_row(int y) const {
    return features.census.row(census_row_step == 1 ? y : y / 2);
  }
};

/// `grey(dx, dy)` gives a pixel's neighbours. The image's border repeats outward.
template <class GreyAt>
COSTVOL_HOST_DEVICE void describe_pixel(const DescribeArgs& args, int x, int y,
                                        const GreyAt& grey) {
  const auto slope = [&](int dy) {
    return (grey(1, dy) >> kSobelShift) - (grey(-1, dy) >> kSobelShift);
  };
  const int sobel = slope(-1) + 2 * slope(0) + slope(1);
  args.features.gradient(x, y) = static_cast<Gradient>(clamped((sobel + 2) >> 2, -127, 127) + 128);
  if (!args.has_census(y)) return;
  int census = 0;
  for (int bit = 0; bit < kCensusBits; ++bit) {
    const Offset neighbour = census_neighbour(bit);
    census |= (grey(neighbour.x, neighbour.y) < grey(0, 0) ? 1 : 0) << bit;
  }
  args.census_row(y)[x] = static_cast<Census>(census);
}

void describe(const Cpu& cpu, const DescribeArgs& args);
void describe(const Cuda& cuda, const DescribeArgs& args);

}  // namespace costvol::stereo
