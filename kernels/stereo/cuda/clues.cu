#include "kernels/stereo/clues.h"

#include "kernels/common/cuda/chain.cuh"
#include "kernels/common/cuda/lanes.cuh"
#include "kernels/stereo/clues-inl.h"

namespace costvol::stereo {
namespace {

template <class Step>
__global__ void clue_kernel(const __grid_constant__ Step step) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (step.size.contains(x, y)) on_gpu::compute(step, on_gpu::Cells{step.size, x, y});
}

}  // namespace

void run(const Cuda& cuda, const ClueStep& any_step) {
  std::visit(
      [&](const auto& step) {
        chain_per_pixel(cuda, clue_kernel<std::decay_t<decltype(step)>>, step.size, step);
      },
      any_step);
}

}  // namespace costvol::stereo
