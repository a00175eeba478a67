#include "training/native/render.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::training {
namespace {

__global__ void __launch_bounds__(kBlockThreads, 2) render_kernel(RenderArgs args) {
  const auto [x, y] = this_pixel();
  if (x < args.size.width && y < 2 * args.size.height) render_pixel(args, x, y);
}

}  // namespace

void render(const Cuda& cuda, const RenderArgs& args) {
  launch_per_pixel(cuda, render_kernel, {args.size.width, 2 * args.size.height}, args);
}

}  // namespace costvol::training
