#include "kernels/stereo/features.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

__global__ void describe_kernel(DescribeArgs args) {
  take_turn();
  __shared__ int tile[kBlockRows + 2 * kCensusRadius][kWarp + 2 * kCensusRadius];
  load_tile<kCensusRadius>(tile, [&](int x, int y) { return args.clamped_grey(x, y); });
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  describe_pixel(args, x, y, [&](int dx, int dy) {
    return tile[warp_in_block() + kCensusRadius + dy][lane() + kCensusRadius + dx];
  });
}

}  // namespace

void describe(const Cuda& cuda, const DescribeArgs& args) {
  chain_per_pixel(cuda, describe_kernel, args.size, args);
}

}  // namespace costvol::stereo
