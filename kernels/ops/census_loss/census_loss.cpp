#include "kernels/ops/census_loss/census_steps.h"

namespace costvol::ops {
namespace {

struct CensusWork : Census {
  CensusWork(Arena& arena, const CensusJob& job) : Census() {
    const ConstView& first = job.images[0];
    for (int side = 0; side < 2; ++side) {
      images[side] = DataRows(job.images[side]);
      gradients[side] = DataRows(job.gradients[side]);
    }
    mask = DataRows(job.mask);
    out = DataRows(job.out);
    items = static_cast<int>(first.shape()[0]);
    channels = static_cast<int>(first.shape()[1]);
    size = size_of_maps(first);
    radius = job.radius;
    result = job.result;
    is_backward = job.is_backward();
    greys = take_rows(arena, first.dtype(), {items, 2, size.height, size.width});
    if (is_backward || result != SsimResult::map)
      plane = take_rows(arena, first.dtype(), {items, size.height, size.width});
    column_sums = arena.take<WeightedSum>(std::int64_t{items} * size.width);
    image_sums = arena.take<WeightedSum>(items + 1);
  }
};

}  // namespace

std::int64_t scratch_bytes(const Cpu& /*cpu*/, const CensusJob& job) {
  return bytes_for<CensusWork>(job);
}

void run(const Cpu& cpu, const CensusJob& job, Scratch scratch) {
  Arena arena(scratch.data);
  const Census work = CensusWork(arena, job);
  const auto run_steps = [&](const auto&... steps) { (run(cpu, job.out.dtype(), steps), ...); };
  run_steps(CensusGreys{work});
  if (!work.is_backward) run_steps(CensusMap{work});
  if (job.result != SsimResult::map) run_steps(CensusColumnSums{work}, CensusImageSums{work});
  if (job.result == SsimResult::mean) run_steps(CensusMeans{work});
  if (work.is_backward) run_steps(CensusWeights{work}, CensusGradients{work});
}

}  // namespace costvol::ops
