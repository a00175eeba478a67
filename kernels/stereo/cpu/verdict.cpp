#include "kernels/stereo/verdict.h"

namespace costvol::stereo {

void classify_cells(const Cpu& cpu, const ClassifyArgs& args) {
  cpu.for_rows(args.size.height, [&](int y) {
    for (int x = 0; x < args.size.width; ++x) {
      args.standings(x, y) = ClassifyArgs::standing(
          [&](int dx, int dy) { return args.cell_or_empty(x + dx, y + dy); });
    }
  });
}

void apply_verdict(const Cpu& cpu, const VerdictArgs& args) {
  cpu.for_rows(cells_for(args.size).height, [&](int row) {
    const int top = row * kCellSide;
    for (int left = 0; left < args.size.width; left += kCellSide) {
      const bool is_kept = args.keeps_pixel(left, top);
      for (int y = top; y < top + kCellSide; y += kReduction) {
        for (int x = left; x < left + kCellSide; x += kReduction) args.judge_block(x, y, is_kept);
      }
    }
  });
}

}  // namespace costvol::stereo
