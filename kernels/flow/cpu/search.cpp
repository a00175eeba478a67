// A seed's descriptor stays in registers while the window passes by. Seeds with a good match, which
// are most, are skipped, so this beats a vector of seeds. It is compiled per target for `popcnt`.
#include "kernels/flow/search.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/flow/cpu/search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace costvol::flow::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void search_row(const CensusSearch& search, int cell_y) {
  const DescribedPair pair = search.pair;
  const SearchWindow window = search.window;
  const int y = centre_of_cell(cell_y, pair.image.height);
  const SearchWindow::Part rows = window.part_inside(y, pair.image.height);
  for (int cell_x = 0; cell_x < search.size.width; ++cell_x) {
    int best = Find::kNothing;
    if (search.costs(cell_x, cell_y) > window.good_cost) {
      const int x = centre_of_cell(cell_x, pair.image.width);
      const SearchWindow::Part columns = window.part_inside(x, pair.image.width);
      const Descriptor own = DescribedPair::at(pair.own, x, y);
      for (int v = rows.first; v <= rows.last; v += window.step) {
        for (int u = columns.first; u <= columns.last; u += window.step) {
          const int cost =
              raw_distance<MatchingCost::census>(own, DescribedPair::at(pair.other, x + u, y + v));
          if (HWY_UNLIKELY(cost <= Find::cost_of(best))) {
            best = smaller(best, Find::pack(cost, u, v));
          }
        }
      }
    }
    search.finds(cell_x, cell_y) = best;
  }
}

}  // namespace
}  // namespace costvol::flow::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::flow {

HWY_EXPORT(search_row);

void search_census(const Cpu& cpu, const CensusSearch& search) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(search_row);
  cpu.for_ranges(search.size.height, 1, [&](int y, int /*end*/) { kernel(search, y); });
}

}  // namespace costvol::flow
#endif
