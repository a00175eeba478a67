// A warp for two cells. A lane takes a period, and then a pixel of each cell.
#include "kernels/stereo/evidence.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

static_assert(kLongestPeriod == kWarp && kCellSide * kCellSide / 2 == kWarp);

__device__ bool repeats_at(const EvidenceArgs& args, int pair, int row) {
  const int period = lane() + 1;
  unsigned mismatch = 0;
  for (int half = 0; half < 2 && period <= args.periods(); ++half) {
    const Gradient* const window = args.repeat_window(pair, row, half, period);
#pragma unroll
    for (int i = 0; i < kRepeatWidth; ++i)
      mismatch = __sad(window[i], window[i + period], mismatch);
  }
  unsigned worst = mismatch;
  for (int step = 1; step < kWarp; step *= 2)
    worst = max(worst, __shfl_up_sync(kAllLanes, worst, step));
  return __any_sync(kAllLanes,
                    period <= args.periods() && 9 * (mismatch + kLeastMismatch) < 2 * worst);
}

__global__ void evidence_kernel(EvidenceArgs args) {
  take_turn();
  const int pair = tile_column();
  const int row = this_pixel().y;
  const Size cells = cells_for(args.size);
  if (row >= cells.height) return;
  const bool repeats = repeats_at(args, args.window_pair(pair), row);
  for (int column = 2 * pair; column < min(2 * pair + 2, cells.width); ++column) {
    const int x = column * kCellSide + lane() % kCellSide;
    const int y = row * kCellSide + lane() / kCellSide * 2 + 1;
    GradientSums own{};
    if (args.size.contains(x, y)) {
      const int step = args.witness_step(y);
      const Disparity predicted = (args.disparity(x, y - step) + args.disparity(x, y + step)) >> 1;
      args.gradients.add(x, y, nearest_pixel(predicted), own);
    }
    const GradientSums sums{warp_sum(own.count), warp_sum(own.sum), warp_sum(own.squared_sums),
                            warp_sum(own.squared_differences)};
    if (lane() == 0) args.store(column, row, sums, repeats);
  }
}

}  // namespace

void gather_evidence(const Cuda& cuda, const EvidenceArgs& args) {
  launch_chained(cuda, evidence_kernel, tile_grid(cells_for(args.size), {2, kBlockRows}),
                 dim3(kWarp, kBlockRows), args);
}

}  // namespace costvol::stereo
