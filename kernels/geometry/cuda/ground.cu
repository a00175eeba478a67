// One block fits the ground, in its shared memory. Heights take a thread per pixel.
#include "kernels/geometry/ground.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::geometry {
namespace {

constexpr int kGroundThreads = 1024;

__global__ void __launch_bounds__(kGroundThreads)
    ground_kernel(const __grid_constant__ GroundArgs args) {
  __shared__ GroundMemory memory;
  GroundFit(args, memory).run([](int count, const auto& work) {
    for (int item = thread_index(); item < count; item += kGroundThreads) work(item);
    __syncthreads();
  });
}

__global__ void height_kernel(const __grid_constant__ HeightArgs args) {
  const auto [x, y] = this_pixel();
  const MeasuredMap& map = args.map;
  if (!map.size.contains(x, y)) return;
  args.heights(x, y) = args.level->height_of(map.ray(x, y), map.depth(map.at(x, y)));
}

}  // namespace

void find_ground(const Cuda& cuda, const GroundArgs& args) {
  launch(cuda, ground_kernel, LaunchShape{1, kGroundThreads}, args);
}

void find_heights(const Cuda& cuda, const HeightArgs& args) {
  launch_per_pixel(cuda, height_kernel, args.map.size, args);
}

}  // namespace costvol::geometry
