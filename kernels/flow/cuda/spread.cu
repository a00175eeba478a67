// A block per row or column, and a thread per cell. Less the length of the line so far, the best
// route to a cell is the lowest of all before it, so a warp's cells take two scans instead of 32
// steps. Each warp then adds what the warps before it have found.
#include "kernels/flow/models.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::flow {
namespace {

constexpr int kMostSpreadWarps = 16;

template <class T, class Combine>
__device__ T warp_scan(T value, const Combine& combine) {
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const T earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (lane() >= distance) value = combine(earlier, value);
  }
  return value;
}

// A warp's cells up to one of them.
struct Stretch {
  Route lowest;
  Route walked;

  __device__ Route at_end(Route before_start) const {
    return smaller(lowest, before_start) + walked;
  }
};

// `cell(i)` is the line's cell i, in the order of the walk.
template <class Cell>
__device__ void walk(const SpreadModels& spread, int count, bool starts, const Cell& cell) {
  __shared__ Stretch stretches[kMostSpreadWarps];
  const auto warps = static_cast<int>(blockDim.y);
  Route carried = route_of_length(kEndlessLength);
  for (int first = 0; first < count; first += warps * kWarp) {
    const int place = first + warp_in_block() * kWarp + lane();
    const auto [x, y] = cell(min(place, count - 1));
    const Offset before = cell(clamped(place - 1, 0, count - 1));
    const Route own = starts ? spread.own_route(x, y) : spread.routes(x, y);
    const int step = step_length(spread.colours(x, y), spread.colours(before.x, before.y));
    const Route walked = route_of_length(warp_scan(step, [](int a, int b) { return a + b; }));
    const Stretch stretch{warp_scan(own - walked, [](Route a, Route b) { return smaller(a, b); }),
                          walked};
    if (lane() == kWarp - 1) stretches[warp_in_block()] = stretch;
    __syncthreads();
    for (int warp = 0; warp < warps; ++warp) {
      if (warp == warp_in_block() && place < count) spread.routes(x, y) = stretch.at_end(carried);
      carried = stretches[warp].at_end(carried);
    }
    __syncthreads();
  }
}

__global__ void __launch_bounds__(kMostSpreadWarps* kWarp)
    spread_kernel(SpreadModels spread, bool along_rows, bool starts) {
  take_turn();
  const auto line = static_cast<int>(blockIdx.x);
  const int count = along_rows ? spread.size.width : spread.size.height;
  const auto cell = [&](int i) { return along_rows ? Offset{i, line} : Offset{line, i}; };
  walk(spread, count, starts, cell);
  walk(spread, count, false, [&](int i) { return cell(count - 1 - i); });
}

}  // namespace

void spread_models(const Cuda& cuda, const SpreadModels& spread) {
  const auto block_for = [](int cells) {
    return dim3(kWarp, even_part(divide_up(cells, kWarp), kMostSpreadWarps));
  };
  const auto [width, height] = spread.size;
  for (int round = 0; round < SpreadModels::kRounds; ++round) {
    launch_chained(cuda, spread_kernel, height, block_for(width), spread, true, round == 0);
    launch_chained(cuda, spread_kernel, width, block_for(height), spread, false, false);
  }
}

}  // namespace costvol::flow
