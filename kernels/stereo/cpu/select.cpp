#include "kernels/stereo/select.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/select.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

void select_row(const SelectArgs& given, int y) {
  const SelectArgs args = given;  // Stores cannot change a copy, so it stays in registers.
  const int width = args.size.width;
  const Ints last_candidate = ints(args.candidates.count - 1);
  const Ints candidate_mask = ints(kWinnerCandidateMask);
  const auto* const other_winners =
      reinterpret_cast<const std::int32_t*>(args.other_winners.row(y));
  for (int x = 0; x < width; x += kIntLanes) {
    const Ints winner = load_ints(&args.matches.winners(x, y));
    const Ints rivals = load_ints(&args.matches.rivals(x, y));
    const Ints candidate = winner & candidate_mask;
    const Ints whole = candidate + ints(args.candidates.first);
    const Ints best = byte_of<3>(winner);
    const Ints other = byte_of<2>(rivals);

    const Ints margin =
        rounded_quotient(to_floats((other - best) * ints(100)), to_floats(hn::Max(other, ints(1))));
    hn::Store(hn::Clamp(margin - ints(kIdleMargin), ints(1), ints(kMostWeight)), kI32,
              &args.weights(x, y));

    const Ints match = columns_from(x) - whole;
    const Ints inside_match = hn::Clamp(match, ints(0), ints(width - 1));
    IntMask keep = hn::And(match == inside_match,
                           (other - best) * ints(100) > other * ints(args.uniqueness_percent));
    if (args.left_right_tolerance >= 0) {
      const Ints reply = hn::GatherIndex(kI32, other_winners, inside_match) & candidate_mask;
      const Ints discord = candidate + reply - last_candidate;
      const IntMask occludes = hn::And(discord * ints(args.occluder_sign) > ints(kOccluderStep),
                                       margin > ints(kOccluderMargin));
      keep = hn::AndNot(hn::AndNot(occludes, hn::Abs(discord) > ints(args.left_right_tolerance)),
                        keep);
    }

    const Ints below = byte_of<0>(rivals) - best;
    const Ints above = byte_of<1>(rivals) - best;
    const Ints offset = rounded_quotient(to_floats(hn::ShiftLeft<kSubpixelBits - 1>(below - above)),
                                         to_floats(hn::Max(hn::Max(below, above), ints(1))));
    const IntMask has_neighbours = hn::And(candidate > ints(0), candidate < last_candidate);
    const Ints value =
        hn::ShiftLeft<kSubpixelBits>(whole) + hn::IfThenElseZero(has_neighbours, offset);
    hn::Store(hn::IfThenElse(keep, value, ints(kNoDisparity)), kI32, &args.disparity(x, y));
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(select_row);

void project_winners(const Cpu& cpu, const ProjectWinnersArgs& args) {
  cpu.for_rows(args.size.height, [&](int y) {
    const int width = args.size.width;
    const Candidates candidates = args.candidates;
    const Winner* const winners = args.winners.row(y);
    Winner* const projected = args.projected.row(y);
    std::fill_n(projected, width, kNoWinner);
    for (int x = 0; x < width; ++x) {
      const auto [column, winner] = project(candidates, x, winners[x]);
      if (column >= 0 && column < width) projected[column] = std::min(projected[column], winner);
    }
  });
}

void select_disparity(const Cpu& cpu, const SelectArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(select_row);
  cpu.for_rows(args.size.height, [&](int y) { kernel(args, y); });
}

}  // namespace costvol::stereo
#endif
