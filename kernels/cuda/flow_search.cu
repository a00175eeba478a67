// A warp per seed. Its lanes take neighbouring displacements, whose taps share cache lines.
#include "kernels/flow/search.h"

#include "kernels/cuda/launch.cuh"

namespace costvol::kernels {
namespace {

constexpr int kSeedsPerBlock = 4;

__global__ void search_kernel(CensusSearch search) {
  const int cell_x = tile_column() * kSeedsPerBlock + warp_in_block();
  const int cell_y = tile_row();
  if (cell_x >= search.size.width) return;
  const DescribedPair& pair = search.pair;
  const SearchWindow& window = search.window;
  int best = Find::kNothing;
  if (search.costs(cell_x, cell_y) > window.good_cost) {
    const int x = centre_of_cell(cell_x, pair.image.width);
    const int y = centre_of_cell(cell_y, pair.image.height);
    const SearchWindow::Part columns = window.part_inside(x, pair.image.width);
    const SearchWindow::Part rows = window.part_inside(y, pair.image.height);
    const Descriptor own = DescribedPair::at(pair.own, x, y);
    for (int u = columns.first + lane() * window.step; u <= columns.last;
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
  if (lane() == 0) search.finds(cell_x, cell_y) = best;
}

}  // namespace

void search_census(const Cuda& cuda, const CensusSearch& search) {
  launch(cuda, search_kernel, tile_grid(search.size, {kSeedsPerBlock, 1}),
         dim3(kWarp, kSeedsPerBlock), search);
}

}  // namespace costvol::kernels
