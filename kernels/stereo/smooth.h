// Averages away sub-pixel noise, along rows and then along columns. Neighbours count only in
// opposite pairs that are both near the centre, so slanted surfaces and depth edges stay put.
#pragma once

#include "core/backend.h"
#include "kernels/stereo/disparity.h"

namespace costvol::stereo {

inline constexpr int kSmoothRadius = 3;
inline constexpr Disparity kSmoothTolerance = 2 * kOnePixel;

/// Each mean moves the centre by a step that is rounded to nearest, ties to even.
struct SmoothArgs {
  Size size;
  Raster<Disparity> disparity;
  Raster<Disparity> between_passes;  ///< Scratch.
};

void smooth(const Cpu& cpu, const SmoothArgs& args);
void smooth(const Cuda& cuda, const SmoothArgs& args);

}  // namespace costvol::stereo
