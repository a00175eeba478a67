// Runs the refiner's plain steps with a thread for each cell.
#include "kernels/network/steps.h"

#include "kernels/common/cuda/chain.cuh"
#include "kernels/network/cuda/lane_steps.cuh"

namespace costvol::network {
namespace {

template <class Kind>
__global__ void step_kernel(const __grid_constant__ Kind step, PositionGrid grid) {
  take_turn();
  grid.at_own([&](int x, int y) { on_gpu::compute(step, on_gpu::Cells{step.size, x, y}); });
}

}  // namespace

void run(const Cuda& cuda, const Step& any_step) {
  std::visit(
      [&](const auto& step) {
        const PositionGrid grid(step.size);
        launch(cuda, step_kernel<std::decay_t<decltype(step)>>, grid.shape(), step, grid);
      },
      any_step);
}

}  // namespace costvol::network
