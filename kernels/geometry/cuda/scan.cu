// A thread per pixel of the even rows, and then one per bearing. All share one table.
#include "kernels/geometry/scan.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::geometry {
namespace {

__global__ void tally_kernel(const __grid_constant__ ScanArgs args) {
  const auto [x, row] = this_pixel();
  if (!args.map.size.contains(x, 2 * row)) return;
  const int classified =
      args.classify(*args.level, args.map.ray(x, 2 * row), args.map.at(x, 2 * row));
  const int index = classified / kPlacesInBin;
  if (index % kTalliesOfBearing != kIgnored)
    atomicAdd(args.tallies + index, ScanArgs::mark_of(classified));
}

__global__ void range_kernel(const __grid_constant__ ScanArgs args) {
  const int bearing = static_cast<int>(blockIdx.x) * kWarp + thread_index();
  if (bearing < args.bearings) args.ranges[bearing * args.range_stride] = args.range_at(bearing);
}

}  // namespace

void find_ranges(const Cuda& cuda, const ScanArgs& args) {
  ScanArgs one_table = args;
  one_table.tables = 1;
  gpu::check(cudaMemsetAsync(args.tallies, 0, args.table_size() * sizeof(Tally), cuda.stream),
             "clear a scan's tallies");
  launch_per_pixel(cuda, tally_kernel, {args.map.size.width, divide_up(args.map.size.height, 2)},
                   one_table);
  launch(cuda, range_kernel, LaunchShape{divide_up(args.bearings, kWarp), kWarp}, one_table);
}

}  // namespace costvol::geometry
