// Both images at a quarter of their width and height, for the probes and the near search.
#pragma once

#include "kernels/common/image.h"
#include "kernels/stereo/survey.h"

namespace costvol::stereo {

inline constexpr int kReduction = 4;

/// Each pixel is the mean of a block, rounded down. Its colour is that grey.
struct ReduceArgs {
  Size size;  ///< Of the results.
  Raster<const Grey> full[2];
  Raster<Grey> grey[2];
  Raster<Colour> colour[2];
  /// If it is given, the results are up to date unless it has changed the images by much.
  const Survey* survey;

  COSTVOL_HOST_DEVICE bool is_needless() const {
    return survey != nullptr && !survey->is_noisy && !survey->moves_a_row;
  }
};

void reduce_images(const Cpu& cpu, const ReduceArgs& args);
void reduce_images(const Cuda& cuda, const ReduceArgs& args);

}  // namespace costvol::stereo
