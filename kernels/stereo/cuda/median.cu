// A thread per pixel, with the block's neighbourhood in shared memory and the votes in registers.
// The median is found by bisecting between the lowest and highest vote.
#include "kernels/stereo/median.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::stereo {
namespace {

constexpr int kReach = kMedianRadius * kMedianSpacing;

struct alignas(16) Voter {
  Colour colour;
  Slopes slopes;
  Disparity value;
  int inside;
};

__device__ bool visible_in_other_view(const MedianArgs& args, int x, int y, Disparity disparity) {
  const int whole = nearest_pixel(disparity);
  if (!args.size.contains(x - whole, y)) return false;
  const int seen = args.candidates.last() -
                   static_cast<int>(args.other_winners(x - whole, y) & kWinnerCandidateMask);
  return (seen - whole) * args.sign <= kOcclusionMargin;
}

__global__ void __launch_bounds__(kBlockThreads, 2) median_kernel(MedianArgs args) {
  __shared__ Voter tile[kBlockRows + 2 * kReach][kWarp + 2 * kReach];
  load_tile<kReach>(tile, [&](int x, int y) {
    return args.size.contains(x, y)
               ? Voter{args.guide(x, y), args.slopes(x, y), args.input(x, y), 1}
               : Voter{0, 0, kNoDisparity, 0};
  });
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const Voter* const centre = &tile[warp_in_block() + kReach][lane() + kReach];

  // Votes are floats, which hold them exactly, as the float units are twice as many.
  float votes[kMedianTaps];
  float weights[kMedianTaps];
  int cast_weight = 0;
  int possible_weight = 0;
  int low = -kNoDisparity >> kVoteShift;
  int high = kNoDisparity >> kVoteShift;
  int taps = 0;
#pragma unroll
  for (int j = -kMedianRadius; j <= kMedianRadius; ++j) {
#pragma unroll
    for (int i = -kMedianRadius; i <= kMedianRadius; ++i) {
      if (!on_median_disc(i, j)) continue;
      const int dx = i * kMedianSpacing;
      const int dy = j * kMedianSpacing;
      const Voter voter = centre[dy * (kWarp + 2 * kReach) + dx];
      const int likeness = max(kColourReach - colour_distance(centre->colour, voter.colour), 0);
      const int weight = likeness * likeness + kLeastWeight;
      possible_weight += weight * voter.inside;
      // Both 16-bit slopes times both 8-bit offsets, in one instruction.
      const int vote = __dp2a_lo(voter.slopes, (-dx & 255) | (-dy & 255) << 8,
                                 voter.value + (1 << (kVoteShift - 1))) >>
                       kVoteShift;
      const bool has_value = voter.value != kNoDisparity;
      if (has_value) low = min(low, vote);
      high = max(high, vote);
      cast_weight += has_value ? weight : 0;
      votes[taps] = vote;
      weights[taps++] = weight;
    }
  }

  const bool had_value = centre->value != kNoDisparity;
  if (!had_value && cast_weight * kHoleSupport <= possible_weight) {
    args.output(x, y) = kNoDisparity;
    return;
  }
  while (low < high) {
    const int middle = (low + high) >> 1;
    float weight_above = 0;  // A hole's vote is above nothing.
#pragma unroll
    for (int tap = 0; tap < kMedianTaps; ++tap) {
      weight_above += __saturatef(votes[tap] - middle) * weights[tap];
    }
    const bool is_above = 2 * weight_above > cast_weight;
    low = is_above ? middle + 1 : low;
    high = is_above ? high : middle;
  }
  const Disparity median =
      clamped(low * (1 << kVoteShift), args.candidates.lowest(), args.candidates.highest());
  args.output(x, y) =
      had_value || visible_in_other_view(args, x, y, median) ? median : kNoDisparity;
}

}  // namespace

void weighted_median(const Cuda& cuda, const MedianArgs& args) {
  launch_per_pixel(cuda, median_kernel, args.size, args);
}

}  // namespace costvol::stereo
