// Features mean little where their window leaves the image, so pixels in or matching the outermost
// columns often end without a value. If a row's first or last value is that close to either image's
// border, it extends over the pixels whose match would still be inside.
#pragma once

#include "kernels/stereo/disparity.h"
#include "kernels/stereo/features.h"

namespace costvol::stereo {

/// The census window and the cost's blur.
inline constexpr int kBorderReach = kCensusRadius + 1;

struct BorderArgs {
  Size size;
  Raster<Disparity> disparity;
};

/// `first` and `last` are the row's outermost columns with a value.
COSTVOL_HOST_DEVICE inline void extend_row(Disparity* row, int width, int first, int last) {
  const int first_match = first - nearest_pixel(row[first]);
  if (smaller(first, first_match) <= kBorderReach) {
    for (int x = larger(first - first_match, 0); x < first; ++x) row[x] = row[first];
  }
  const int room = width - 1 - (last - nearest_pixel(row[last]));
  if (smaller(width - 1 - last, room) <= kBorderReach) {
    for (int x = smaller(last + room, width - 1); x > last; --x) row[x] = row[last];
  }
}

void extend_to_border(const Cpu& cpu, const BorderArgs& args);
void extend_to_border(const Cuda& cuda, const BorderArgs& args);

}  // namespace costvol::stereo
