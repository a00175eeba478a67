// A thread per pixel. Two images of one type share a launch.
#include "kernels/geometry/remap.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::geometry {
namespace {

template <class T>
__global__ void remap_kernel(const __grid_constant__ RemapArgs args) {
  const RemapImage& image = blockIdx.z == 0 ? args.left : args.right;
  const auto [x, y] = this_pixel();
  if (image.to.size.contains(x, y)) image.compute<T>(x, y);
}

void launch_for(const Cuda& cuda, const RemapArgs& args, int images) {
  dim3 grid = tile_grid(args.left.to.size, {kWarp, kBlockRows});
  grid.z = images;
  with_element_type(args.left.from.dtype, [&](auto zero) {
    launch(cuda, remap_kernel<decltype(zero)>, grid, dim3(kWarp, kBlockRows), args);
  });
}

}  // namespace

void remap(const Cuda& cuda, const RemapArgs& args) {
  if (args.left.from.dtype == args.right.from.dtype) return launch_for(cuda, args, 2);
  launch_for(cuda, args, 1);
  launch_for(cuda, {args.right, args.left}, 1);
}

}  // namespace costvol::geometry
