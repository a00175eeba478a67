// A warp per tile: each lane scores one guess, and then sums two samples for the least squares.
#include "kernels/stereo/plane_fit.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

static_assert(kPlaneGuesses == kWarp);

__device__ GridPlane best_guess(const Disparity* samples) {
  const GridPlane plane = guess_plane(samples, lane());
  unsigned outliers = 0;
#pragma unroll
  for (int sample = 0; sample < kPlaneSamples; ++sample) {
    outliers += plane.holds(sample, samples[sample]) ? 0 : 1;
  }
  return guess_plane(samples, static_cast<int>(warp_min(outliers * kWarp + lane()) % kWarp));
}

__global__ void fit_planes_kernel(FitPlanesArgs args) {
  take_turn();
  __shared__ Disparity samples[kPlaneSamples];
  for (int sample = lane(); sample < kPlaneSamples; sample += kWarp) {
    samples[sample] = tile_sample(args, tile_column(), tile_row(), sample);
  }
  __syncwarp();

  const Slopes slopes = polished_slopes(best_guess(samples), [&](const GridPlane& plane) {
    PlaneMoments m;
    for (int sample = lane(); sample < kPlaneSamples; sample += kWarp) {
      m.add(plane, sample, samples[sample]);
    }
    return PlaneMoments{warp_sum(m.n),  warp_sum(m.x),  warp_sum(m.y),
                        warp_sum(m.z),  warp_sum(m.xx), warp_sum(m.xy),
                        warp_sum(m.yy), warp_sum(m.xz), warp_sum(m.yz)};
  });

  for (int i = lane(); i < kPlaneTile * kPlaneTile; i += kWarp) {
    const int x = tile_column() * kPlaneTile + i % kPlaneTile;
    const int y = tile_row() * kPlaneTile + i / kPlaneTile;
    if (args.size.contains(x, y)) args.slopes(x, y) = slopes;
  }
}

}  // namespace

void fit_planes(const Cuda& cuda, const FitPlanesArgs& args) {
  launch_chained(cuda, fit_planes_kernel, tile_grid(args.size, {kPlaneTile, kPlaneTile}), kWarp,
                 args);
}

}  // namespace costvol::stereo
