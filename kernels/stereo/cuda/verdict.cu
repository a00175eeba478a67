#include "kernels/stereo/verdict.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

__global__ void classify_kernel(const __grid_constant__ ClassifyArgs args) {
  take_turn();
  __shared__ CellEvidence tile[kBlockRows + 2 * kCellReach][kWarp + 2 * kCellReach];
  load_tile<kCellReach>(tile, [&](int x, int y) { return args.cell_or_empty(x, y); });
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  args.standings(x, y) = ClassifyArgs::standing([&](int dx, int dy) {
    return tile[warp_in_block() + kCellReach + dy][lane() + kCellReach + dx];
  });
}

// A thread for each block.
__global__ void verdict_kernel(const __grid_constant__ VerdictArgs args) {
  take_turn();
  const int x = kReduction * this_pixel().x;
  const int y = kReduction * this_pixel().y;
  if (args.size.contains(x, y)) args.judge_block(x, y, args.keeps_pixel(x, y));
}

}  // namespace

void classify_cells(const Cuda& cuda, const ClassifyArgs& args) {
  chain_per_pixel(cuda, classify_kernel, args.size, args);
}

void apply_verdict(const Cuda& cuda, const VerdictArgs& args) {
  chain_per_pixel(cuda, verdict_kernel, tiles_for(args.size, {kReduction, kReduction}), args);
}

}  // namespace costvol::stereo
