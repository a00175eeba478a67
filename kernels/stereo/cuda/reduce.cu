#include "kernels/stereo/reduce.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

__global__ void reduce_kernel(const __grid_constant__ ReduceArgs args) {
  take_turn();
  const auto [x, row] = this_pixel();
  const int side = row % 2;
  const int y = row / 2;
  if (!args.size.contains(x, y) || args.is_needless()) return;
  int sum = 0;
#pragma unroll
  for (int j = 0; j < kReduction; ++j) {
    const auto four =
        *reinterpret_cast<const ushort4*>(&args.full[side](kReduction * x, kReduction * y + j));
    sum += four.x + four.y + four.z + four.w;
  }
  const int mean = sum / (kReduction * kReduction);
  args.grey[side](x, y) = static_cast<Grey>(mean);
  args.colour[side](x, y) = static_cast<Colour>(mean >> 8) * 0x010101;
}

}  // namespace

void reduce_images(const Cuda& cuda, const ReduceArgs& args) {
  chain_per_pixel(cuda, reduce_kernel, {args.size.width, 2 * args.size.height}, args);
}

}  // namespace costvol::stereo
