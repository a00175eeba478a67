#include "kernels/stereo/verdict.h"

namespace costvol::stereo {
namespace {

// Most cells keep their values and have nothing nearer, so their pixels are never touched.
bool has_nearer(const VerdictArgs& args, Offset corner) {
  for (int i = 0; i < 4; ++i) {
    if (!std::isnan(args.near.at(corner.x + i % 2 * kReduction, corner.y + i / 2 * kReduction)))
      return true;
  }
  return false;
}

}  // namespace

void classify_cells(const Cpu& cpu, const ClassifyArgs& args) {
  cpu.for_rows(args.size.height, [&](int y) {
    for (int x = 0; x < args.size.width; ++x) args.standings(x, y) = args.standing(x, y);
  });
}

void apply_verdict(const Cpu& cpu, const VerdictArgs& args) {
  static_assert(kCellSide == 2 * kReduction);
  cpu.for_rows(cells_for(args.size).height, [&](int row) {
    const int top = row * kCellSide;
    for (int left = 0; left < args.size.width; left += kCellSide) {
      const Offset corner{args.origin.x + left, args.origin.y + top};
      const bool is_kept = args.keeps(corner.x / kCellSide, corner.y / kCellSide);
      const bool is_firm =
          !has_nearer(args, corner) || args.is_firm(corner.x / kCellSide, corner.y / kCellSide);
      if (is_kept && is_firm) continue;
      for (int y = top; y < smaller(top + kCellSide, args.size.height); ++y) {
        for (int x = left; x < smaller(left + kCellSide, args.size.width); ++x)
          args.judge(x, y, is_kept, is_firm);
      }
    }
  });
}

}  // namespace costvol::stereo
