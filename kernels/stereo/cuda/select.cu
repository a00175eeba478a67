#include "kernels/stereo/select.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

// A block per row, so that a barrier can stand between clearing and projecting.
__global__ void project_kernel(ProjectWinnersArgs args) {
  take_turn();
  const auto y = static_cast<int>(blockIdx.x);
  const int width = args.size.width;
  for (int x = threadIdx.x; x < width; x += blockDim.x) args.projected(x, y) = kNoWinner;
  __syncthreads();
  for (int x = threadIdx.x; x < width; x += blockDim.x) {
    const auto [column, winner] = project(args.candidates, x, args.winners(x, y));
    if (column >= 0 && column < width) atomicMin(&args.projected(column, y), winner);
  }
}

__device__ Disparity select_pixel(const SelectArgs& args, int x, int y) {
  const Winner winner = args.matches.winners(x, y);
  const Rivals rivals = args.matches.rivals(x, y);
  const auto candidate = static_cast<int>(winner & kWinnerCandidateMask);
  const auto best = static_cast<int>(winner >> kWinnerSumShift);
  const auto other = static_cast<int>(rivals >> 16);
  const int whole = args.candidates.first + candidate;
  const int last_candidate = args.candidates.count - 1;
  const int margin = rounded_quotient((other - best) * 100, max(other, 1));
  args.weights(x, y) = clamped(margin - kIdleMargin, 1, kMostWeight);

  if (!args.size.contains(x - whole, y)) return kNoDisparity;
  if ((other - best) * 100 <= other * args.uniqueness_percent) return kNoDisparity;
  if (args.left_right_tolerance >= 0) {
    const auto reply = static_cast<int>(args.other_winners(x - whole, y) & kWinnerCandidateMask);
    const int discord = candidate + reply - last_candidate;
    const bool occludes = discord * args.occluder_sign > kOccluderStep && margin > kOccluderMargin;
    if (!occludes && abs(discord) > args.left_right_tolerance) return kNoDisparity;
  }
  if (candidate == 0 || candidate == last_candidate) return whole * kOnePixel;
  const int below = static_cast<int>(rivals & 255) - best;
  const int above = static_cast<int>(rivals >> 8 & 255) - best;
  return whole * kOnePixel +
         rounded_quotient((below - above) * (kOnePixel / 2), max(max(below, above), 1));
}

__global__ void select_kernel(SelectArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (args.size.contains(x, y)) args.disparity(x, y) = select_pixel(args, x, y);
}

}  // namespace

void project_winners(const Cuda& cuda, const ProjectWinnersArgs& args) {
  launch_chained(cuda, project_kernel, args.size.height, 2 * kBlockThreads, args);
}

void select_disparity(const Cuda& cuda, const SelectArgs& args) {
  chain_per_pixel(cuda, select_kernel, args.size, args);
}

}  // namespace costvol::stereo
