#include "kernels/stereo/verdict.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::stereo {
namespace {

__global__ void classify_kernel(ClassifyArgs args) {
  const auto [x, y] = this_pixel();
  if (args.size.contains(x, y)) args.standings(x, y) = args.standing(x, y);
}

// A thread for each column of a cell.
__global__ void verdict_kernel(const __grid_constant__ VerdictArgs args) {
  const auto [x, row] = this_pixel();
  const int top = row * kCellSide;
  if (!args.size.contains(x, top)) return;
  const Offset cell{(args.origin.x + x) / kCellSide, (args.origin.y + top) / kCellSide};
  const bool is_kept = args.keeps(cell.x, cell.y);
  const bool is_firm = args.is_firm(cell.x, cell.y);
  for (int y = top; y < min(top + kCellSide, args.size.height); ++y)
    args.judge(x, y, is_kept, is_firm);
}

}  // namespace

void classify_cells(const Cuda& cuda, const ClassifyArgs& args) {
  launch_per_pixel(cuda, classify_kernel, args.size, args);
}

void apply_verdict(const Cuda& cuda, const VerdictArgs& args) {
  launch_per_pixel(cuda, verdict_kernel, {args.size.width, cells_for(args.size).height}, args);
}

}  // namespace costvol::stereo
