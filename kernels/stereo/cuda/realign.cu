#include "kernels/stereo/realign.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::stereo {
namespace {

__global__ void keep_originals_kernel(const __grid_constant__ RealignArgs args) {
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y) || !args.survey->changes_images()) return;
  for (int side = args.first_side(); side < 2; ++side)
    args.old_grey[side](x, y) = args.grey[side](x, y);
  if (args.survey->moves_a_row) args.old_colour(x, y) = args.right_colour(x, y);
}

__global__ void realign_kernel(const __grid_constant__ RealignArgs args) {
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y) || !args.survey->changes_images()) return;
  for (int side = args.first_side(); side < 2; ++side)
    args.realign_pixel(side, x, y, args.taps(side, x, y));
}

}  // namespace

void realign_images(const Cuda& cuda, const RealignArgs& args) {
  launch_per_pixel(cuda, keep_originals_kernel, args.size, args);
  launch_per_pixel(cuda, realign_kernel, args.size, args);
}

}  // namespace costvol::stereo
