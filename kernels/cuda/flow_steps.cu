// Runs the flow steps with a thread for each pixel or cell.
//
// A frame is a long chain of short kernels, so each may start while the one before it drains.
#include "kernels/flow/steps.h"

#include "kernels/cuda/lanes.cuh"
#include "kernels/flow/steps-inl.h"

namespace costvol::kernels {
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
__global__ void step_kernel(const __grid_constant__ Step step, Size extent) {
  const auto [x, y] = this_pixel();
  if (extent.contains(x, y)) compute_at(step, x, y);
}

__global__ void relax_kernel(const __grid_constant__ Relax step, int half_sweep) {
  const auto [index, y] = this_pixel();
  const int x = 2 * index + (y + half_sweep) % 2;
  if (step.size.contains(x, y)) relax_pixels(step, half_sweep, Pixels{x, y});
}

}  // namespace
}  // namespace on_gpu

void run(const Cuda& cuda, const FlowStep& any_step) {
  std::visit(
      [&](const auto& step) {
        using Step = std::decay_t<decltype(step)>;
        launch_per_pixel(cuda, on_gpu::step_kernel<Step>, extent_of(step), step, extent_of(step));
      },
      any_step);
}

void relax(const Cuda& cuda, const Relax& step) {
  for (int half_sweep = 0; half_sweep < step.half_sweeps(); ++half_sweep) {
    launch_per_pixel(cuda, on_gpu::relax_kernel, {divide_up(step.size.width, 2), step.size.height},
                     step, half_sweep);
  }
}

}  // namespace costvol::kernels
