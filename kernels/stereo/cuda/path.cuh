// One step of an aggregation path, held by a warp in registers.
//
// A lane has 4 * kWords consecutive candidates as pairs of 16-bit numbers, for which Hopper has
// single add-and-minimum instructions. A word's bytes 0 and 2 form one pair, and 1 and 3 another,
// so half of all neighbours need no moving.
//
// Each hex digit of a `__byte_perm` selector, from the right, picks one byte of the result: 0 to 3
// from the first word, and 4 to 7 from the second.
#pragma once

#include "kernels/common/cuda/launch.cuh"
#include "kernels/stereo/aggregate.h"

namespace costvol::stereo {

inline constexpr unsigned kBothHalves = 0x00010001;
inline constexpr unsigned kWorstPair = kWorstCost * kBothHalves;

/// Four candidates.
struct CandidateQuad {
  unsigned even = 0;
  unsigned odd = 0;

  __device__ static CandidateQuad unpack(unsigned bytes) {
    // 0x4341 takes bytes 1 and 3, each below a zero from the second word.
    return {bytes & 0x00FF00FF, __byte_perm(bytes, 0, 0x4341)};
  }
  /// 0x6240 takes the low byte of each number, from `even` and `odd` in turn.
  __device__ unsigned pack() const { return __byte_perm(even, odd, 0x6240); }
};

struct alignas(16) PairedPenalties {
  unsigned rise, fall, jump;

  __device__ static PairedPenalties of(const Penalties& penalties) {
    return {penalties.rise * kBothHalves, penalties.fall * kBothHalves,
            penalties.jump * kBothHalves};
  }
};

template <int kWords>
class WarpPath {
 public:
  /// Moves to the pixel with `costs`, and gives its `messages`.
  __device__ void advance(const PairedPenalties& penalties, const CandidateQuad (&costs)[kWords],
                          CandidateQuad (&messages)[kWords]) {
    const unsigned before_lane = __shfl_up_sync(kAllLanes, totals_[kWords - 1].odd, 1);
    const unsigned after_lane = __shfl_down_sync(kAllLanes, totals_[0].even, 1);
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      const auto [even, odd] = totals_[i];
      // 0x5432 joins the first word's high half to the second's low half: a shift by one pair.
      const unsigned before = __byte_perm(i > 0 ? totals_[i - 1].odd : before_lane, odd, 0x5432);
      const unsigned after =
          __byte_perm(even, i + 1 < kWords ? totals_[i + 1].even : after_lane, 0x5432);
      const unsigned first_rise = penalties.rise + (i == 0 ? no_lower_ : 0);
      const unsigned last_fall = penalties.fall + (i + 1 == kWords ? no_higher_ : 0);
      const unsigned best_even =
          __viaddmin_u16x2(before, first_rise, __viaddmin_u16x2(odd, penalties.fall, even));
      const unsigned best_odd =
          __viaddmin_u16x2(after, last_fall, __viaddmin_u16x2(even, penalties.rise, odd));
      messages[i] = {__vminu2(best_even - floor_, penalties.jump),
                     __vminu2(best_odd - floor_, penalties.jump)};
    }
    unsigned lowest = 0;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      totals_[i] = {__viaddmin_u16x2(costs[i].even, messages[i].even, kWorstPair),
                    __viaddmin_u16x2(costs[i].odd, messages[i].odd, kWorstPair)};
      lowest = i == 0 ? __vminu2(totals_[i].even, totals_[i].odd)
                      : __vimin3_u16x2(lowest, totals_[i].even, totals_[i].odd);
    }
    // 0x1032 swaps the halves, so that both end up with the least.
    floor_ = warp_min(__vminu2(lowest, __byte_perm(lowest, 0, 0x1032)));
  }

 private:
  CandidateQuad totals_[kWords];
  unsigned floor_ = 0;
  // The two ends of the range have no neighbour, so whatever is shuffled in gets a ruinous penalty.
  unsigned no_lower_ = lane_index() == 0 ? kWorstCost : 0;
  unsigned no_higher_ = lane_index() == kWarp - 1 ? kWorstCost << 16 : 0;
};

/// A pass's result for four candidates, as bytes.
template <int kShift>
__device__ unsigned add_messages(CandidateQuad cost, CandidateQuad one_way,
                                 CandidateQuad other_way) {
  constexpr unsigned kRoundUp = ((1 << kShift) - 1) * kBothHalves;
  const auto pair = [](unsigned costs, unsigned a, unsigned b) {
    // The low bits that the high half shifts down land in byte 1, which `pack` drops.
    return __viaddmin_u16x2(costs * (1 << kShift) + a, b + kRoundUp, kWorstPair << kShift) >>
           kShift;
  };
  return CandidateQuad{pair(cost.even, one_way.even, other_way.even),
                       pair(cost.odd, one_way.odd, other_way.odd)}
      .pack();
}

}  // namespace costvol::stereo
