// A warp per seed. Its lanes take neighbouring displacements, whose taps share cache lines.
#include "kernels/flow/search.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::flow {
namespace {

constexpr int kSeedsPerBlock = 4;

__global__ void search_kernel(CensusSearch search) {
  take_turn();
  const int cell = static_cast<int>(blockIdx.x) * kSeedsPerBlock + warp_index();
  const int cell_x = cell % search.size.width;
  const int cell_y = cell / search.size.width;
  if (cell_y >= search.size.height) return;
  const DescribedPair& pair = search.pair;
  const SearchWindow& window = search.window;
  int best = Find::kNothing;
  if (search.costs(cell_x, cell_y) > window.good_cost) {
    const int x = centre_of_cell(cell_x, pair.image.width);
    const int y = centre_of_cell(cell_y, pair.image.height);
    const SearchWindow::Part columns = window.part_inside(x, pair.image.width);
    const SearchWindow::Part rows = window.part_inside(y, pair.image.height);
    const Descriptor own = DescribedPair::at(pair.own, x, y);
    for (int u = columns.first + lane_index() * window.step; u <= columns.last;
         u += kWarp * window.step) {
#pragma unroll 4
      for (int v = rows.first; v <= rows.last; v += window.step) {
        const int cost =
            raw_distance<MatchingCost::census>(own, DescribedPair::at(pair.other, x + u, y + v));
        best = min(best, Find::pack(cost, u, v));
      }
    }
  }
  best = static_cast<int>(warp_min(best));
  if (lane_index() == 0) search.finds(cell_x, cell_y) = best;
}

}  // namespace

void search_census(const Cuda& cuda, const CensusSearch& search) {
  launch(
      cuda, search_kernel,
      chained(divide_up<std::int64_t>(search.size.area(), kSeedsPerBlock), kWarp * kSeedsPerBlock),
      search);
}

}  // namespace costvol::flow
