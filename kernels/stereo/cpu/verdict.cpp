#include "kernels/stereo/verdict.h"

#include <algorithm>

namespace costvol::stereo {
namespace {

// False only if the near search has nothing to say on a row of cells, as is usual.
bool bears_on_row(const NearSearch& near, int full_top) {
  if (near.disparity.data == nullptr) return false;
  const Size cells = cells_for(near.size);
  const CellEvidence* const row =
      near.cells.row(std::min(full_top / kReduction / kCellSide, cells.height - 1));
  int found = 0;
  for (int x = 0; x < cells.width; ++x) found |= static_cast<int>(row[x].repeats);
  const auto beyond = static_cast<Disparity>(near.beyond) * (kOnePixel / kReduction);
  for (int y = full_top; y < full_top + kCellSide; y += kReduction) {
    const Disparity* const values =
        near.disparity.row(std::min(y / kReduction, near.size.height - 1));
    for (int x = 0; x < near.size.width; ++x) {
      const Disparity value = near.sign > 0 ? values[x] : -values[x];
      found |= static_cast<int>(values[x] != kNoDisparity) & static_cast<int>(value > beyond);
    }
  }
  return found != 0;
}

}  // namespace

void classify_cells(const Cpu& cpu, const ClassifyArgs& args) {
  cpu.for_rows(args.size.height, [args](int y) {
    for (int x = 0; x < args.size.width; ++x) {
      const auto unchecked = [&](int dx, int dy) { return args.cells(x + dx, y + dy); };
      const auto checked = [&](int dx, int dy) { return args.cell_or_empty(x + dx, y + dy); };
      const bool is_inner = args.size.contains(x - kCellReach, y - kCellReach) &&
                            args.size.contains(x + kCellReach, y + kCellReach);
      args.standings(x, y) =
          is_inner ? ClassifyArgs::standing(unchecked) : ClassifyArgs::standing(checked);
    }
  });
}

void apply_verdict(const Cpu& cpu, const VerdictArgs& args) {
  cpu.for_rows(cells_for(args.size).height, [&](int row) {
    const int top = row * kCellSide;
    VerdictArgs own = args;
    const bool is_near_silent = !bears_on_row(own.near, own.origin.y + top);
    if (is_near_silent) own.near = {};
    for (int left = 0; left < own.size.width; left += kCellSide) {
      const bool is_kept = own.keeps_pixel(left, top);
      if (is_kept && is_near_silent) continue;
      for (int y = top; y < top + kCellSide; y += kReduction) {
        for (int x = left; x < left + kCellSide; x += kReduction) own.judge_block(x, y, is_kept);
      }
    }
  });
}

}  // namespace costvol::stereo
