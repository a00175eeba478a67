#include "kernels/stereo/border.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

// A warp per row, which searches inward from both ends at once.
__global__ void border_kernel(BorderArgs args) {
  take_turn();
  Disparity* const row = args.disparity.row(static_cast<int>(blockIdx.x));
  const int width = args.size.width;
  constexpr unsigned kNotFound = ~0U;
  unsigned from_left = kNotFound;
  unsigned from_right = kNotFound;
  for (int start = 0; start < width && max(from_left, from_right) == kNotFound; start += kWarp) {
    const unsigned i = min(start + lane(), width - 1);
    from_left = min(from_left, warp_min(row[i] == kNoDisparity ? kNotFound : i));
    from_right = min(from_right, warp_min(row[width - 1 - i] == kNoDisparity ? kNotFound : i));
  }
  __syncwarp();
  if (lane() == 0 && from_left != kNotFound) {
    extend_row(row, width, from_left, width - 1 - from_right);
  }
}

}  // namespace

void extend_to_border(const Cuda& cuda, const BorderArgs& args) {
  launch_chained(cuda, border_kernel, args.size.height, kWarp, args);
}

}  // namespace costvol::stereo
