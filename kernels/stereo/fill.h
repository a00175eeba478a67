// Fills the NaNs of a float map along rows, and then any empty rows along columns. A gap takes the
// smaller of the values at its ends, or the only one.
#pragma once

#include "kernels/stereo/disparity.h"
#include "kernels/stereo/health.h"

namespace costvol::stereo {

struct FillArgs {
  Size size;
  FloatMap map;

  FillArgs transposed() const {
    return {{size.height, size.width}, {map.data, map.column_stride, map.row_stride}};
  }
};

/// Either end may be NaN.
COSTVOL_HOST_DEVICE inline float gap_value(float before, float after) {
  return after < before || before != before ? after : before;
}

void fill_gaps(const Cpu& cpu, const FillArgs& args);
void fill_gaps(const Cuda& cuda, const FillArgs& args);

/// Before that, holes take the refiner's estimate and its chance. A frame that has shown nothing
/// so far, as a failed camera's, gives it nothing to go by.
struct GuessArgs {
  Size size;      ///< Of the maps.
  Offset origin;  ///< Where their first pixel is in the rasters.
  int sign;
  const Tally* tally;
  Raster<const Disparity> estimate;
  Raster<const float> chances;
  FloatMap disparity;
  FloatMap confidence;

  COSTVOL_HOST_DEVICE void guess(int x, int y) const {
    if (disparity(x, y) == disparity(x, y) || tally->values == 0) return;
    disparity(x, y) = static_cast<float>(sign * estimate(origin.x + x, origin.y + y)) / kOnePixel;
    if (confidence.data != nullptr) confidence(x, y) = chances(origin.x + x, origin.y + y);
  }
};

void guess_holes(const Cpu& cpu, const GuessArgs& args);
void guess_holes(const Cuda& cuda, const GuessArgs& args);

}  // namespace costvol::stereo
