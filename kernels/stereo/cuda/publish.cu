#include "kernels/stereo/publish.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

__device__ float score_of(Disparity value, Candidates candidates, Winner winner, Rivals rivals) {
  const auto candidate = static_cast<int>(winner & kWinnerCandidateMask);
  const int moved = abs(value - (candidates.first + candidate) * kOnePixel);
  if (moved > kLargestTrustedMove || candidates.count == 1) return 0;
  const bool has_distinct_rival = candidate >= 2 || candidate + 2 < candidates.count;
  const auto rival =
      static_cast<int>(has_distinct_rival ? rivals >> 16 : min(rivals & 255, rivals >> 8 & 255));
  const auto best = static_cast<int>(winner >> kWinnerSumShift);
  const int lead = rival - best;
  return __fdiv_rn(lead * lead, lead * lead + kDoubtPerCost * best * best + kLeastDoubt);
}

__global__ void publish_kernel(PublishArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const Offset from{args.origin.x + x, args.origin.y + y};
  const Disparity value = args.disparity(from.x, from.y);
  args.disparity_map(x, y) =
      value == kNoDisparity ? __int_as_float(kNoValueBits) : value * args.sign * (1.0F / kOnePixel);
  if (args.confidence_map.data == nullptr) return;
  const auto score_in = [&](int row) {
    return score_of(value, args.candidates, args.matches.winners(from.x, row),
                    args.matches.rivals(from.x, row));
  };
  if (value == kNoDisparity) {
    args.confidence_map(x, y) = 0;
  } else if (args.chances.data != nullptr) {
    args.confidence_map(x, y) = args.chances(from.x, from.y);
  } else {
    args.confidence_map(x, y) = score_table().chance_of(
        larger(score_in(args.match_row_above(from.y)), score_in(args.match_row_below(from.y))));
  }
}

}  // namespace

void publish(const Cuda& cuda, const PublishArgs& args) {
  chain_per_pixel(cuda, publish_kernel, args.size, args);
}

}  // namespace costvol::stereo
