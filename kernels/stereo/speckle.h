// Removes small islands of disparity, which are mostly false matches. Pixels count by their weight,
// so a thin pole that matches clearly stays, and a larger patch of doubtful matches goes.
#pragma once

#include <cstdint>

#include "core/backend.h"
#include "kernels/stereo/disparity.h"

namespace costvol::stereo {

struct SpeckleArgs {
  Size size;
  int least_weight;        ///< Lighter patches lose their values.
  Disparity largest_step;  ///< Between two pixels of a patch that share a side.
  Raster<Disparity> disparity;
  /// Scratch for a union-find forest. A node is an offset into these, so it must fit 31 bits.
  Raster<std::int32_t> parents;
  Raster<std::int32_t> weights;  ///< Each pixel's. They are overwritten.

  COSTVOL_HOST_DEVICE int node_at(int x, int y) const {
    return static_cast<int>(y * parents.stride + x);
  }
  COSTVOL_HOST_DEVICE bool connects(Disparity a, Disparity b) const {
    return a != kNoDisparity && magnitude(a - b) <= largest_step;
  }
};

void remove_speckles(const Cpu& cpu, const SpeckleArgs& args);
void remove_speckles(const Cuda& cuda, const SpeckleArgs& args);

}  // namespace costvol::stereo
