// A task fills a table of its own, as threads would fight over the same few tallies.
#include "kernels/geometry/scan.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/geometry/cpu/scan.cpp"
#include <hwy/foreach_target.h>

#include "kernels/geometry/cpu/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::geometry::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void fill_table(const ScanArgs& given, int table) {
  const ScanArgs args = given;
  const Level level = *args.level;
  Tally* const tallies = args.tallies + table * args.table_size();
  std::fill_n(tallies, args.table_size(), 0);
  const int rows = divide_up(args.map.size.height, 2);
  for (int row = rows * table / args.tables; row < rows * (table + 1) / args.tables; ++row) {
    for_measured_runs(args.map, 2 * row, [&](Run run, const float* disparities) HWY_ATTR {
      HWY_ALIGN int classes[kRun];
      for (int i = 0; i < run.count; ++i)
        classes[i] = args.classify(level, args.map.ray(run.first + i, run.y), disparities[i]);
      for (int i = 0; i < run.count; ++i)
        tallies[static_cast<unsigned>(classes[i]) / kPlacesInBin] += ScanArgs::mark_of(classes[i]);
    });
  }
}

}  // namespace
}  // namespace costvol::geometry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::geometry {

HWY_EXPORT(fill_table);

void find_ranges(const Cpu& cpu, const ScanArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(fill_table);
  cpu.for_rows(args.tables, [&](int table) { kernel(args, table); });
  cpu.for_ranges(args.bearings, 32, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      int bin = 0;
      while (bin + 1 < kRangeBins && !args.has_surface(i, bin)) ++bin;
      args.ranges[i * args.range_stride] = args.range_at(i, bin);
    }
  });
}

}  // namespace costvol::geometry
#endif
