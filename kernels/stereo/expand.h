// Brings a disparity raster that has only the image's even rows to full height. An odd row takes
// the mean of its two neighbours where they lie on one surface, and otherwise the one nearer in
// colour.
#pragma once

#include "kernels/common/image.h"
#include "kernels/stereo/disparity.h"

namespace costvol::stereo {

inline constexpr Disparity kOneSurface = 2 * kOnePixel;

/// Means round down. A tie in colour goes to the row above, which a last odd row also copies.
struct ExpandRowsArgs {
  Size size;
  Raster<const Colour> guide;
  Raster<const Disparity> even_rows;
  Raster<Disparity> all_rows;

  /// The image rows that row `y` is made from; both are `y` if it is even.
  COSTVOL_HOST_DEVICE static int row_above(int y) { return y - y % 2; }
  COSTVOL_HOST_DEVICE int row_below(int y) const {
    return y + 1 < size.height ? y + y % 2 : row_above(y);
  }
};

void expand_rows(const Cpu& cpu, const ExpandRowsArgs& args);
void expand_rows(const Cuda& cuda, const ExpandRowsArgs& args);

}  // namespace costvol::stereo
