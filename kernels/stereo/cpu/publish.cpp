#include "kernels/stereo/publish.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/publish.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

template <class ValuesAt>
HWY_INLINE void write_row(const FloatMap& map, int y, int width, const ValuesAt& values_at) {
  float* const out = &map(0, y);
  const std::int64_t stride = map.column_stride;
  int x = 0;
  for (; stride == 1 && x + kIntLanes <= width; x += kIntLanes) {
    hn::StoreU(values_at(x), kF32, out + x);
  }
  for (; x < width; x += kIntLanes) {
    HWY_ALIGN float lanes[kIntLanes];
    hn::Store(values_at(x), kF32, lanes);
    for (int i = 0; i < smaller(kIntLanes, width - x); ++i) out[(x + i) * stride] = lanes[i];
  }
}

HWY_INLINE Floats scores(Ints values, Candidates candidates, Ints winners, Ints rivals) {
  if (candidates.count == 1) return hn::Zero(kF32);
  const Ints candidate = winners & ints(kWinnerCandidateMask);
  const IntMask has_distinct_rival =
      hn::Or(candidate > ints(1), candidate < ints(candidates.count - 2));
  const Ints rival = hn::IfThenElse(has_distinct_rival, byte_of<2>(rivals),
                                    hn::Min(byte_of<0>(rivals), byte_of<1>(rivals)));
  const Ints best = byte_of<3>(winners);
  const Ints lead = rival - best;
  const Ints matched = ints(candidates.first) + candidate;
  const IntMask is_moved =
      hn::Abs(values - hn::ShiftLeft<kSubpixelBits>(matched)) > ints(kLargestTrustedMove);
  const Ints merit = lead * lead;
  return to_floats(hn::IfThenZeroElse(is_moved, merit)) /
         to_floats(merit + ints(kDoubtPerCost) * best * best + ints(kLeastDoubt));
}

HWY_INLINE Floats chances_of(Floats score) {
  constexpr ChanceTable kTable = score_table();
  Floats chance = hn::Set(kF32, 1);
  for (int knot = 0; knot + 1 < ChanceTable::kKnots; ++knot) {
    const Floats rise = (score - hn::Set(kF32, ChanceTable::score_at(knot))) *
                        hn::Set(kF32, kTable.slope_after(knot));
    chance = hn::Min(chance, rise + hn::Set(kF32, kTable.chances[knot]));
  }
  return chance;
}

void publish_row(const PublishArgs& args, int y) {
  const Offset origin{args.origin.x, args.origin.y + y};
  const Disparity* const values = &args.disparity(origin.x, origin.y);
  write_row(args.disparity_map, y, args.size.width, [&, sign = ints(args.sign)](int x) {
    const Ints value = load_ints(values + x);
    const Floats pixels = to_floats(value * sign) * hn::Set(kF32, 1.0F / kOnePixel);
    return hn::BitCast(kF32, hn::IfThenElse(value == ints(kNoDisparity), ints(kNoValueBits),
                                            hn::BitCast(kI32, pixels)));
  });
  if (args.confidence_map.data == nullptr) return;
  const int above = args.match_row_above(origin.y);
  const int below = args.match_row_below(origin.y);
  write_row(args.confidence_map, y, args.size.width, [&](int x) {
    const auto in_row = [&](int row) {
      return scores(load_ints(values + x), args.candidates,
                    load_ints(&args.matches.winners(origin.x + x, row)),
                    load_ints(&args.matches.rivals(origin.x + x, row)));
    };
    const Floats chance =
        args.chances.data != nullptr
            ? hn::LoadU(kF32, &args.chances(origin.x + x, origin.y))
            : chances_of(above == below ? in_row(above) : hn::Max(in_row(above), in_row(below)));
    return hn::IfThenZeroElse(hn::RebindMask(kF32, load_ints(values + x) == ints(kNoDisparity)),
                              chance);
  });
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(publish_row);

void publish(const Cpu& cpu, const PublishArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(publish_row);
  cpu.for_rows(args.size.height, [&](int y) { kernel(args, y); });
}

}  // namespace costvol::stereo
#endif
