// A warp per row or column. Less the length of the line so far, the best route to a cell is the
// lowest of all before it, so 32 cells at a time take two scans instead of 32 steps.
#include "kernels/flow/models.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::flow {
namespace {

template <class T, class Combine>
__device__ T warp_scan(T value, const Combine& combine) {
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const T earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (lane() >= distance) value = combine(earlier, value);
  }
  return value;
}

// `cell(i)` is the line's cell i, in the order of the walk.
template <class Cell>
__device__ void walk(const SpreadModels& spread, int count, bool starts, const Cell& cell) {
  Route carried = route_of_length(kEndlessLength);
  for (int first = 0; first < count; first += kWarp) {
    const int i = min(first + lane(), count - 1);
    const auto [x, y] = cell(i);
    const Offset before = cell(max(i - 1, 0));
    const Route own = starts ? spread.own_route(x, y) : spread.routes(x, y);
    const int step = step_length(spread.colours(x, y), spread.colours(before.x, before.y));
    const Route walked = route_of_length(warp_scan(step, [](int a, int b) { return a + b; }));
    const Route lowest = warp_scan(own - walked, [](Route a, Route b) { return smaller(a, b); });
    const Route route = smaller(lowest, carried) + walked;
    if (first + lane() < count) spread.routes(x, y) = route;
    carried = __shfl_sync(kAllLanes, route, kWarp - 1);
  }
}

__global__ void spread_kernel(SpreadModels spread, bool along_rows, bool starts) {
  take_turn();
  const auto line = static_cast<int>(blockIdx.x);
  const int count = along_rows ? spread.size.width : spread.size.height;
  const auto cell = [&](int i) { return along_rows ? Offset{i, line} : Offset{line, i}; };
  walk(spread, count, starts, cell);
  __syncwarp();
  walk(spread, count, false, [&](int i) { return cell(count - 1 - i); });
}

}  // namespace

void spread_models(const Cuda& cuda, const SpreadModels& spread) {
  for (int round = 0; round < SpreadModels::kRounds; ++round) {
    launch(cuda, spread_kernel, chained(spread.size.height, kWarp), spread, true, round == 0);
    launch(cuda, spread_kernel, chained(spread.size.width, kWarp), spread, false, false);
  }
}

}  // namespace costvol::flow
