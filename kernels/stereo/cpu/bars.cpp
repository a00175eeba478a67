// One instruction sums the differences of 8 bytes. With the segment in every 8 bytes of a vector,
// it serves every eighth candidate, so eight of them fill a vector of costs.
#include "kernels/stereo/bars.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/bars.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

HWY_INLINE Bytes segment_distances(const Gradient* segment, const Gradient* matches) {
#if HWY_TARGET == HWY_SCALAR
  int sum = 0;
  for (int i = 0; i < kSegment; ++i) sum += magnitude(segment[i] - matches[i]);
  return hn::Set(kU8, static_cast<std::uint8_t>(sum >> kSegmentCostShift));
#else
  std::uint64_t bits = 0;
  std::memcpy(&bits, segment, sizeof bits);
  const Bytes own = hn::BitCast(kU8, hn::Set(kU64, bits));
  auto costs = hn::Zero(kU64);
#pragma GCC unroll 8
  for (int i = kSegment - 1; i >= 0; --i) {
    costs = hn::ShiftLeft<8>(costs) |
            hn::ShiftRight<kSegmentCostShift>(distances_of_eight(own, hn::LoadU(kU8, matches + i)));
  }
  return hn::BitCast(kU8, costs);
#endif
}

void segment_cost_row(const SegmentCostArgs& given, int row) {
  const SegmentCostArgs args = given;  // Stores cannot change a copy, so it stays in registers.
  const Bytes outside = hn::Set(kU8, kOutsideSegmentCost);
  for (int segment = 0; segment < args.costs.size.width; ++segment) {
    for (int k = 0; k < args.costs.pitch; k += kByteLanes) {
      const int match = args.first_match(segment) + k;
      const auto lanes_below = [](int end) {
        return hn::FirstN(kU8, std::clamp(end, 0, kByteLanes));
      };
      Bytes costs = outside;
      if (match > -kByteLanes && match < args.width)
        costs =
            segment_distances(&args.own(segment * kSegment, 2 * row), &args.other(match, 2 * row));
      const int inside_end = args.width - kSegment + 1 - match;
      if (match < 0 || inside_end < kByteLanes)
        costs = hn::IfThenElse(hn::AndNot(lanes_below(-match), lanes_below(inside_end)), costs,
                               outside);
      if (k + kByteLanes > args.candidates.count)
        costs =
            hn::IfThenElse(lanes_below(args.candidates.count - k), costs, hn::Set(kU8, kWorstCost));
      hn::Stream(costs, kU8, args.costs.at(segment, row) + k);
    }
  }
  hwy::FlushStream();
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(segment_cost_row);

void segment_costs(const Cpu& cpu, const SegmentCostArgs& args) {
  std::fill_n(args.guide, args.costs.size.width, 0);
  const auto kernel = HWY_DYNAMIC_DISPATCH(segment_cost_row);
  cpu.for_rows(args.costs.size.height, [&](int row) { kernel(args, row); });
}

void insert_bars(const Cpu& cpu, const InsertBarsArgs& args) {
  const Size segments = segments_for(args.size);
  cpu.for_rows(segments.height, [&](int row) {
    for (int segment = 0; segment < segments.width; ++segment)
      args.insert(segment * kSegment, 2 * row);
  });
}

}  // namespace costvol::stereo
#endif
