// Corrects each disparity by one Lucas-Kanade step on the image gradients. Aggregation's penalties
// pull the sub-pixel fit toward whole pixels; the images have no such bias.
#pragma once

#include <cstdint>

#include "core/backend.h"
#include "kernels/stereo/disparity.h"
#include "kernels/stereo/features.h"

namespace costvol::stereo {

/// Two 16-bit integers. Low: the other image's gradient at the match, less the pixel's own.
/// High: four times the rate at which that changes along the row. Both are 0 where the pixel has no
/// value, or a sample would leave an image.
using Residual = std::int32_t;

/// With e and j from the residuals in a window, the step in pixels is
///
///   4 sum(e j) / (sum(j j) + kRefineDamping + kRefineMisfitWeight sum(e e))
///
/// The damping holds flat areas still, and the last term those that do not really match.
inline constexpr int kRefineRadius = 2;
inline constexpr int kRefineDamping = 25600;
inline constexpr int kRefineMisfitWeight = 8;
inline constexpr Disparity kMaxRefineStep = kOnePixel / 2;

struct RefineArgs {
  Size size;
  Candidates candidates;  ///< The result stays within these.
  Raster<const Gradient> own;
  Raster<const Gradient> other;
  Raster<Disparity> disparity;
  Raster<Residual> residuals;  ///< Scratch.
};

void refine_subpixel(const Cpu& cpu, const RefineArgs& args);
void refine_subpixel(const Cuda& cuda, const RefineArgs& args);

}  // namespace costvol::stereo
