// Runs the flow steps with a thread for each pixel or cell.
#include "kernels/flow/steps.h"

#include "kernels/common/cuda/chain.cuh"
#include "kernels/common/cuda/lanes.cuh"
#include "kernels/flow/steps-inl.h"

namespace costvol::flow {
namespace on_gpu {
namespace {

template <class Step>
__device__ void compute_at(const Step& step, int x, int y) {
  if constexpr (Step::kDomain == Domain::pixels) {
    compute(step, Pixels{x, y});
  } else if constexpr (Step::kDomain == Domain::cells) {
    compute(step, Cells{step.size, x, y});
  } else {
    compute(step, x, y);
  }
}

template <class Step>
__device__ void compute_at(const BothWays<Step>& step, int x, int row) {
  const int height = step.forward.size.height;
  compute_at(row < height ? step.forward : step.backward, x, row < height ? row : row - height);
}

template <class Step>
__global__ void step_kernel(const __grid_constant__ Step step, PositionGrid grid) {
  take_turn();
  grid.at_own([&](int x, int y) { compute_at(step, x, y); });
}

__global__ void relax_kernel(const __grid_constant__ Relax step, PositionGrid grid,
                             int half_sweep) {
  take_turn();
  grid.at_own([&](int index, int y) {
    const int x = 2 * index + (y + half_sweep) % 2;
    if (x < step.size.width) relax_pixels(step, half_sweep, Pixels{x, y});
  });
}

}  // namespace
}  // namespace on_gpu

void run(const Cuda& cuda, const FlowStep& any_step) {
  std::visit(
      [&](const auto& step) {
        using Step = std::decay_t<decltype(step)>;
        const PositionGrid grid(extent_of(step));
        launch(cuda, on_gpu::step_kernel<Step>, grid.shape(), step, grid);
      },
      any_step);
}

void relax(const Cuda& cuda, const Relax& step) {
  const PositionGrid grid({divide_up(step.size.width, 2), step.size.height});
  for (int half_sweep = 0; half_sweep < step.half_sweeps(); ++half_sweep) {
    launch(cuda, on_gpu::relax_kernel, grid.shape(), step, grid, half_sweep);
  }
}

}  // namespace costvol::flow
