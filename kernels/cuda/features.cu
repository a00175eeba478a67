#include "kernels/features.h"

#include "kernels/cuda/launch.cuh"

namespace costvol::kernels {
namespace {

__global__ void describe_kernel(DescribeArgs args) {
  const auto [x, y] = this_pixel();
  if (args.size.contains(x, y)) describe_pixel(args, x, y);
}

}  // namespace

void describe(const Cuda& cuda, const DescribeArgs& args) {
  launch_per_pixel(cuda, describe_kernel, args.size, args);
}

}  // namespace costvol::kernels
