// A thread for each item or pixel. Items are few and long, so each block is one warp.
#include "kernels/motion/steps.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::motion {
namespace {

template <class Kind>
__global__ void item_kernel(const __grid_constant__ Kind step, int count) {
  take_turn();
  const int item = static_cast<int>(blockIdx.x) * kWarp + lane_index();
  if (item < count) step(item);
}

__global__ void maps_kernel(const __grid_constant__ WriteMaps step) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (step.scene.size.contains(x, y)) step(x, y);
}

}  // namespace

void run(const Cuda& cuda, const Step& any_step) {
  std::visit(
      [&](const auto& step) {
        launch(cuda, item_kernel<std::decay_t<decltype(step)>>,
               chained(divide_up(step.count(), kWarp), kWarp), step, step.count());
      },
      any_step);
}

void write_maps(const Cuda& cuda, const WriteMaps& step) {
  chain_per_pixel(cuda, maps_kernel, step.scene.size, step);
}

}  // namespace costvol::motion
