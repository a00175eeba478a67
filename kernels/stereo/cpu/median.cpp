// Lanes are pixels. The median is found by bisecting between the lowest and highest vote, which
// needs no sorting and ends after a few rounds wherever the surface is smooth.
#include "kernels/stereo/median.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/median.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

struct Ballot {
  Ints votes[kMedianTaps];
  Ints weights[kMedianTaps];  // 0 for a tap with no value.
  int taps;
  Ints cast_weight;
  Ints possible_weight;
  Ints lowest;
  Ints highest;
};

// Away from the sides of the image, no tap needs its column checked.
template <bool kNearSide>
HWY_INLINE void collect_votes(const MedianArgs& args, int x, int y, Ballot& ballot) {
  const Ints colour = load_ints(&args.guide(x, y));
  Ints cast_weight = ints(0);
  Ints possible_weight = ints(0);
  Ints lowest = ints(-kNoDisparity >> kVoteShift);
  Ints highest = ints(kNoDisparity >> kVoteShift);
  int taps = 0;
  for (int j = -kMedianRadius; j <= kMedianRadius; ++j) {
    const int dy = j * kMedianSpacing;
    if (y + dy < 0 || y + dy >= args.size.height) continue;
    const Colour* const colours = &args.guide(x, y + dy);
    const Slopes* const slopes = &args.slopes(x, y + dy);
    const Disparity* const values = &args.input(x, y + dy);
#pragma GCC unroll 7
    for (int i = -kMedianRadius; i <= kMedianRadius; ++i) {
      if (!on_median_disc(i, j)) continue;
      const int dx = i * kMedianSpacing;
      const Ints likeness =
          hn::Max(ints(kColourReach) - colour_distances(colour, load_ints(colours + dx)), ints(0));
      Ints weight = dot_halves(likeness, likeness) + ints(kLeastWeight);
      Ints value = load_ints(values + dx);
      if (kNearSide) {
        const IntMask inside = columns_inside(x + dx, args.size.width);
        weight = hn::IfThenElseZero(inside, weight);
        value = hn::IfThenElse(inside, value, ints(kNoDisparity));
      }
      possible_weight = possible_weight + weight;

      const IntMask has_value = value > ints(kNoDisparity);
      // The offset is packed like the slopes, so one multiply-add of halves gives the climb.
      const Ints climb = dot_halves(load_ints(slopes + dx), ints(dy * 65536 + (dx & 0xFFFF)));
      const Ints vote = hn::ShiftRight<kVoteShift>(value - climb + ints(1 << (kVoteShift - 1)));
      weight = hn::IfThenElseZero(has_value, weight);
      cast_weight = cast_weight + weight;
      lowest = hn::IfThenElse(has_value, hn::Min(lowest, vote), lowest);
      highest = hn::Max(highest, vote);
      ballot.votes[taps] = vote;
      ballot.weights[taps++] = weight;
    }
  }
  ballot.taps = taps;
  ballot.cast_weight = cast_weight;
  ballot.possible_weight = possible_weight;
  ballot.lowest = lowest;
  ballot.highest = highest;
}

HWY_INLINE Ints median_vote(const Ballot& ballot, IntMask wanted) {
  Ints low = hn::IfThenElseZero(wanted, ballot.lowest);
  Ints high = hn::IfThenElseZero(wanted, ballot.highest);
  while (!hn::AllTrue(kI32, low == high)) {
    const Ints middle = hn::ShiftRight<1>(low + high);
    Ints weight_above = ints(0);
#pragma GCC unroll 4
    for (int tap = 0; tap < ballot.taps; ++tap) {
      weight_above =
          weight_above + hn::IfThenElseZero(ballot.votes[tap] > middle, ballot.weights[tap]);
    }
    const IntMask is_above = hn::And(weight_above + weight_above > ballot.cast_weight, low < high);
    low = hn::IfThenElse(is_above, middle + ints(1), low);
    high = hn::IfThenElse(is_above, high, middle);
  }
  return low;
}

HWY_INLINE IntMask visible_in_other_view(const MedianArgs& args, int x, int y, Ints disparity) {
  const Ints whole = hn::ShiftRight<kSubpixelBits>(disparity + ints(kOnePixel / 2));
  const Ints match = columns_from(x) - whole;
  const Ints inside_match = hn::Clamp(match, ints(0), ints(args.size.width - 1));
  const auto* const winners = reinterpret_cast<const std::int32_t*>(args.other_winners.row(y));
  const Ints seen = ints(args.candidates.last()) -
                    (hn::GatherIndex(kI32, winners, inside_match) & ints(kWinnerCandidateMask));
  return hn::And(match == inside_match,
                 (seen - whole) * ints(args.sign) < ints(kOcclusionMargin + 1));
}

void median_row(const MedianArgs& args, int y) {
  constexpr int kReach = kMedianRadius * kMedianSpacing;
  const int width = args.size.width;
  Ballot ballot;
  for (int x = 0; x < width; x += kIntLanes) {
    if (x < kReach || x + kIntLanes + kReach > width) {
      collect_votes<true>(args, x, y, ballot);
    } else {
      collect_votes<false>(args, x, y, ballot);
    }
    const IntMask had_value = load_ints(&args.input(x, y)) > ints(kNoDisparity);
    const IntMask has_support = ballot.cast_weight * ints(kHoleSupport) > ballot.possible_weight;
    const IntMask wanted = hn::And(columns_inside(x, width), hn::Or(had_value, has_support));
    const Ints median = hn::Clamp(hn::ShiftLeft<kVoteShift>(median_vote(ballot, wanted)),
                                  ints(args.candidates.lowest()), ints(args.candidates.highest()));
    const IntMask keep =
        hn::Or(had_value, hn::And(has_support, visible_in_other_view(args, x, y, median)));
    hn::Store(hn::IfThenElse(keep, median, ints(kNoDisparity)), kI32, &args.output(x, y));
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(median_row);

void weighted_median(const Cpu& cpu, const MedianArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(median_row);
  cpu.for_rows(args.size.height, [&](int y) { kernel(args, y); });
}

}  // namespace costvol::stereo
#endif
