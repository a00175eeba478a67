// A thread per pixel.
#include "kernels/common/yuv.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol {
namespace {

__global__ void yuv_kernel(const __grid_constant__ YuvArgs args) {
  const auto [x, y] = this_pixel();
  if (args.rgb.size.contains(x, y)) args.convert(x, y);
}

}  // namespace

void convert_yuv(const Cuda& cuda, const YuvArgs& args) {
  launch_per_pixel(cuda, yuv_kernel, args.rgb.size, args);
}

}  // namespace costvol
