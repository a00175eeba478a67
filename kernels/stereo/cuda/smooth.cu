#include "kernels/stereo/smooth.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

template <int kStepX, int kStepY>
__global__ void smooth_kernel(Size size, Raster<const Disparity> input, Raster<Disparity> output) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (!size.contains(x, y)) return;
  const Disparity centre = input(x, y);
  int sum = 0;
  int count = 1;
#pragma unroll
  for (int i = 1; i <= kSmoothRadius; ++i) {
    const int dx = i * kStepX;
    const int dy = i * kStepY;
    const bool inside = size.contains(x - dx, y - dy) && size.contains(x + dx, y + dy);
    const int before = (inside ? input(x - dx, y - dy) : kNoDisparity) - centre;
    const int after = (inside ? input(x + dx, y + dy) : kNoDisparity) - centre;
    if (max(abs(before), abs(after)) <= kSmoothTolerance) {
      sum += before + after;
      count += 2;
    }
  }
  output(x, y) = centre + rounded_quotient(sum, count);
}

}  // namespace

void smooth(const Cuda& cuda, const SmoothArgs& args) {
  chain_per_pixel(cuda, smooth_kernel<1, 0>, args.size, args.size, args.disparity,
                  args.between_passes);
  chain_per_pixel(cuda, smooth_kernel<0, 1>, args.size, args.size, args.between_passes,
                  args.disparity);
}

}  // namespace costvol::stereo
