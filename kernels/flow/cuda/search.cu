// A block per seed. Its threads take neighbouring displacements, whose taps share cache lines.
#include "kernels/flow/search.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::flow {
namespace {

constexpr int kSearchThreads = 4 * kWarp;

__global__ void search_kernel(CensusSearch search) {
  take_turn();
  __shared__ int lowest;
  if (thread_index() == 0) lowest = Find::kNothing;
  __syncthreads();
  const int cell_x = static_cast<int>(blockIdx.x) % search.size.width;
  const int cell_y = static_cast<int>(blockIdx.x) / search.size.width;
  const DescribedPair& pair = search.pair;
  const SearchWindow& window = search.window;
  if (search.costs(cell_x, cell_y) > window.good_cost) {
    const int x = centre_of_cell(cell_x, pair.image.width);
    const int y = centre_of_cell(cell_y, pair.image.height);
    const SearchWindow::Part columns = window.part_inside(x, pair.image.width);
    const SearchWindow::Part rows = window.part_inside(y, pair.image.height);
    const Descriptor own = DescribedPair::at(pair.own, x, y);
    // The threads cover as many whole rows of the window as they can.
    const int across = max(columns.last - columns.first, 0) / window.step + 1;
    const int down = kSearchThreads / across;
    const int u = columns.first + thread_index() % across * window.step;
    int best = Find::kNothing;
    if (thread_index() < across * down && u <= columns.last) {
#pragma unroll 4
      for (int v = rows.first + thread_index() / across * window.step; v <= rows.last;
           v += down * window.step) {
        const int cost =
            raw_distance<MatchingCost::census>(own, DescribedPair::at(pair.other, x + u, y + v));
        best = min(best, Find::pack(cost, u, v));
      }
    }
    best = static_cast<int>(warp_min(best));
    if (lane_index() == 0) atomicMin(&lowest, best);
  }
  __syncthreads();
  if (thread_index() == 0) search.finds(cell_x, cell_y) = lowest;
}

}  // namespace

void search_census(const Cuda& cuda, const CensusSearch& search) {
  static_assert(2 * SearchWindow::kMaxRadius < kSearchThreads);
  launch(cuda, search_kernel, chained(search.size.area(), kSearchThreads), search);
}

}  // namespace costvol::flow
