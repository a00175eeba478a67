// The loops over a tile's samples have no branches, so the compiler vectorises them per target.
#include "kernels/stereo/plane_fit.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/plane_fit.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

HWY_INLINE Slopes fit_tile(const FitPlanesArgs& args, int tile_x, int tile_y) {
  HWY_ALIGN Disparity samples[kPlaneSamples];
  for (int sample = 0; sample < kPlaneSamples; ++sample) {
    samples[sample] = tile_sample(args, tile_x, tile_y, sample);
  }

  GridPlane best;
  int most_inliers = 0;
  for (int guess = 0; guess < kPlaneGuesses && most_inliers < kPlaneSamples; ++guess) {
    const GridPlane plane = guess_plane(samples, guess);
    int inliers = 0;
    for (int sample = 0; sample < kPlaneSamples; ++sample) {
      inliers += plane.holds(sample, samples[sample]) ? 1 : 0;
    }
    if (inliers > most_inliers) {
      most_inliers = inliers;
      best = plane;
    }
  }

  return polished_slopes(best, [&](const GridPlane& plane) {
    PlaneMoments moments;
    for (int sample = 0; sample < kPlaneSamples; ++sample) {
      moments.add(plane, sample, samples[sample]);
    }
    return moments;
  });
}

void fit_tile_row(const FitPlanesArgs& args, int tile_y) {
  const int top = tile_y * kPlaneTile;
  const int bottom = std::min(top + kPlaneTile, args.size.height);
  for (int x = 0; x < args.size.width; x += kPlaneTile) {
    const Slopes slopes = fit_tile(args, x / kPlaneTile, tile_y);
    for (int y = top; y < bottom; ++y) std::fill_n(&args.slopes(x, y), kPlaneTile, slopes);
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(fit_tile_row);

void fit_planes(const Cpu& cpu, const FitPlanesArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(fit_tile_row);
  cpu.for_ranges(divide_up(args.size.height, kPlaneTile), 1,
                 [&](int tile_y, int /*end*/) { kernel(args, tile_y); });
}

}  // namespace costvol::stereo
#endif
