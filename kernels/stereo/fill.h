// Fills the NaNs of a float map along rows, and then any empty rows along columns. A gap takes the
// smaller of the values at its ends, or the only one.
#pragma once

#include "core/backend.h"
#include "kernels/common/raster.h"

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

}  // namespace costvol::stereo
