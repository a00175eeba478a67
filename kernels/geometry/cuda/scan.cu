// A thread per pixel of the even rows, and then a warp per bearing. All share one table.
#include "kernels/geometry/scan.h"

#include "kernels/common/cuda/chain.cuh"
#include "kernels/common/cuda/runs.cuh"

namespace costvol::geometry {
namespace {

__global__ void tally_kernel(const __grid_constant__ ScanArgs args) {
  take_turn();
  const auto [x, row] = this_pixel();
  const int classified =
      args.map.size.contains(x, 2 * row)
          ? args.classify(*args.level, args.map.ray(x, 2 * row), args.map.at(x, 2 * row))
          : kIgnored * kPlacesInBin;
  const int index = classified / kPlacesInBin;
  const LaneRun run = sum_over_run<kWarp>(index, classified % kPlacesInBin);
  if (run.length > 0 && index % kTalliesOfBearing != kIgnored)
    atomicAdd(args.tallies + index, static_cast<Tally>(run.length) << 32 | run.sum);
}

__global__ void range_kernel(const __grid_constant__ ScanArgs args) {
  take_turn();
  const auto bearing = static_cast<int>(blockIdx.x);
  int nearest = kRangeBins - 1;
#pragma unroll
  for (int first = 0; first < kRangeBins; first += kWarp) {
    const int bin = first + thread_index();
    if (args.has_surface(bearing, bin)) nearest = min(nearest, bin);
  }
  nearest = static_cast<int>(warp_min(nearest));
  if (thread_index() == 0)
    args.ranges[bearing * args.range_stride] = args.range_at(bearing, nearest);
}

}  // namespace

void find_ranges(const Cuda& cuda, const ScanArgs& args) {
  ScanArgs one_table = args;
  one_table.tables = 1;
  chain_fill(cuda, args.tallies, args.table_size(), Tally{0});
  chain_per_pixel(cuda, tally_kernel, {args.map.size.width, divide_up(args.map.size.height, 2)},
                  one_table);
  launch(cuda, range_kernel, chained(args.bearings, kWarp), one_table);
}

}  // namespace costvol::geometry
