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
  // The sums have more than 8 bits, so the even and the odd candidates come together last.
  const auto every_other = [&](const Gradient* from) {
    const auto at = [&](int i) { return distances_of_eight(own, hn::LoadU(kU8, from + i)); };
    const auto sums =
        at(0) | hn::ShiftLeft<16>(at(2)) | hn::ShiftLeft<32>(at(4)) | hn::ShiftLeft<48>(at(6));
    return hn::ShiftRight<kSegmentCostShift>(hn::BitCast(kU16, sums));
  };
  return hn::BitCast(kU8, every_other(matches) | hn::ShiftLeft<8>(every_other(matches + 1)));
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
      // What reaches into the next segment is overwritten, but the next row is another thread's.
      std::uint8_t* const to = args.costs.at(segment, row) + k;
      const std::ptrdiff_t room = args.costs.at(0, row + 1) - to;
      if (room >= kByteLanes) {
        hn::StoreU(costs, kU8, to);
      } else {
        HWY_ALIGN std::uint8_t lanes[kByteLanes];
        hn::Store(costs, kU8, lanes);
        std::memcpy(to, lanes, room);
      }
    }
  }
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
  const int first = args.origin.x / kSegment;
  const int count = args.gradients.width / kSegment;
  cpu.for_rows(segments.height, [&](int row) {
    const auto is_suspect = [&](int segment) {
      return segment >= 0 && segment < count && args.is_suspect(segment, args.origin.y / 2 + row);
    };
    // A bar lies in a run of suspects, which steps of its least length cannot miss.
    constexpr int kLeastRun = InsertBarsArgs::kLeastRun;
    for (int end = kLeastRun - 1; end < count; end += kLeastRun) {
      if (!is_suspect(end)) continue;
      int begin = end++;
      while (is_suspect(begin - 1)) --begin;
      while (is_suspect(end)) ++end;
      if (end - begin < kLeastRun) continue;
      for (int i = std::max(begin - first, 0); i < std::min(end - first, segments.width); ++i)
        args.insert(i * kSegment, 2 * row);
    }
  });
}

}  // namespace costvol::stereo
#endif
