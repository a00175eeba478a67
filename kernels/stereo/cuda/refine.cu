#include "kernels/stereo/refine.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

__device__ Residual residual_at(const RefineArgs& args, int x, int y) {
  const int match = x * kOnePixel - args.disparity(x, y);
  const int first = (match >> kSubpixelBits) - 1;
  const int width = args.size.width;
  if (x < 1 || x > width - 2 || first < 0 || first > width - 4) return 0;
  const auto between = [&](int from, int to) {
    return from + (((to - from) * (match % kOnePixel) + kOnePixel / 2) >> kSubpixelBits);
  };
  const Gradient* const other = &args.other(first, y);
  const Gradient* const own = &args.own(x, y);
  const int error = between(other[1], other[2]) - own[0];
  const int rate = between(other[2] - other[0], other[3] - other[1]) + own[1] - own[-1];
  // The rate goes above the error, whose sign the mask keeps out of the high half.
  return rate * 65536 + (error & 0xFFFF);
}

__global__ void residual_kernel(RefineArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (args.size.contains(x, y)) args.residuals(x, y) = residual_at(args, x, y);
}

__global__ void step_kernel(RefineArgs args) {
  take_turn();
  __shared__ Residual tile[kBlockRows + 2 * kRefineRadius][kWarp + 2 * kRefineRadius];
  load_tile<kRefineRadius>(
      tile, [&](int x, int y) { return args.size.contains(x, y) ? args.residuals(x, y) : 0; });
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y) || args.disparity(x, y) == kNoDisparity) return;

  int pull = 0;
  int rate_squares = 0;
  int error_squares = 0;
#pragma unroll
  for (int j = 0; j <= 2 * kRefineRadius; ++j) {
#pragma unroll
    for (int i = 0; i <= 2 * kRefineRadius; ++i) {
      const Residual residual = tile[warp_in_block() + j][lane() + i];
      const int error = static_cast<std::int16_t>(residual);
      const int rate = residual >> 16;
      pull += error * rate;
      rate_squares += rate * rate;
      error_squares += error * error;
    }
  }
  const int stiffness = rate_squares + kRefineDamping + kRefineMisfitWeight * error_squares;
  const int step = rounded_quotient(static_cast<float>(pull) * (4 * kOnePixel), stiffness);
  args.disparity(x, y) =
      clamped(args.disparity(x, y) + clamped(step, -kMaxRefineStep, +kMaxRefineStep),
              args.candidates.lowest(), args.candidates.highest());
}

}  // namespace

void refine_subpixel(const Cuda& cuda, const RefineArgs& args) {
  chain_per_pixel(cuda, residual_kernel, args.size, args);
  chain_per_pixel(cuda, step_kernel, args.size, args);
}

}  // namespace costvol::stereo
