// The general path, for more candidates than fit in a warp's registers. A block takes a line, goes
// out and comes back, and keeps the path's state in the volumes themselves.
#include "kernels/common/cuda/launch.cuh"
#include "kernels/stereo/cuda/pass.cuh"

namespace costvol::stereo {
namespace {

// Also a barrier for the block.
__device__ unsigned block_min(unsigned value) {
  __shared__ unsigned of_warps[kBlockRows];
  value = warp_min(value);
  if (lane() == 0) of_warps[warp_in_block()] = value;
  __syncthreads();
  value = warp_min(of_warps[lane() % kBlockRows]);
  __syncthreads();
  return value;
}

// The least of `value_at(k)` over all candidates.
template <class ValueAt>
__device__ unsigned least_over(int pitch, const ValueAt& value_at) {
  unsigned least = ~0U;
  for (int k = warp_in_block() * kWarp + lane(); k < pitch; k += kBlockThreads) {
    least = min(least, static_cast<unsigned>(value_at(k)));
  }
  return block_min(least);
}

template <class TotalAt>
__device__ int message_for(int k, int pitch, int floor, Penalties penalties,
                           const TotalAt& total_at) {
  int best = min(total_at(k), floor + penalties.jump);
  if (k > 0) best = min(best, total_at(k - 1) + penalties.rise);
  if (k + 1 < pitch) best = min(best, total_at(k + 1) + penalties.fall);
  return best - floor;
}

__device__ void pick_wide_winner(const std::uint8_t* sums, int pitch, Winner& winner,
                                 Rivals& rivals) {
  const Winner least = least_over(pitch, [&](int k) { return make_winner(sums[k], k); });
  const auto best = static_cast<int>(least & kWinnerCandidateMask);
  const unsigned other =
      least_over(pitch, [&](int k) { return abs(k - best) > 1 ? sums[k] : kWorstCost; });
  if (lane() == 0 && warp_in_block() == 0) {
    winner = least;
    rivals = make_rivals(best > 0 ? sums[best - 1] : kWorstCost,
                         best + 1 < pitch ? sums[best + 1] : kWorstCost, other);
  }
}

template <Axis kAxis>
__global__ void aggregate_wide_kernel(Pass<kAxis> pass) {
  constexpr int kShift = Pass<kAxis>::kShift;
  const auto line = static_cast<int>(blockIdx.x);
  const int pitch = pass.costs.pitch;
  const int last = pass.length() - 1;
  const auto costs_at = [&](int position) { return pass.costs.data + pass.offset(line, position); };
  const auto sums_at = [&](int position) { return pass.sums.data + pass.offset(line, position); };
  const auto edge_before = [&](int position) {
    return colour_distance(pass.colour(line, position), pass.colour(line, position - 1));
  };

  // Outward, the previous totals follow from the previous costs and messages.
  int floor = 0;
  for (int position = 0; position <= last; ++position) {
    const Penalties penalties = pass.penalties.across(edge_before(position));
    const auto total_at = [&](int k) {
      return min(costs_at(position - 1)[k] + sums_at(position - 1)[k], int{kWorstCost});
    };
    floor = least_over(pitch, [&](int k) {
      const int message = position == 0 ? 0 : message_for(k, pitch, floor, penalties, total_at);
      sums_at(position)[k] = message;
      return min(costs_at(position)[k] + message, int{kWorstCost});
    });
  }

  // On the way back, each pixel's totals replace its costs.
  for (int position = last; position >= 0; --position) {
    const Penalties penalties = pass.penalties.reversed().across(edge_before(position + 1));
    const auto total_at = [&](int k) -> int { return costs_at(position + 1)[k]; };
    std::uint8_t* const costs = costs_at(position);
    std::uint8_t* const sums = sums_at(position);
    floor = least_over(pitch, [&](int k) {
      const int message = position == last ? 0 : message_for(k, pitch, floor, penalties, total_at);
      sums[k] =
          min(costs[k] + ((sums[k] + message + (1 << kShift) - 1) >> kShift), int{kWorstCost});
      costs[k] = min(costs[k] + message, int{kWorstCost});
      return costs[k];
    });
    if (kAxis == Axis::rows) {
      pick_wide_winner(sums, pitch, pass.matches.winners(position, line),
                       pass.matches.rivals(position, line));
    }
  }
}

}  // namespace

void aggregate_wide(const Cuda& cuda, const Pass<Axis::columns>& pass) {
  launch(cuda, aggregate_wide_kernel<Axis::columns>, pass.lines(), dim3(kWarp, kBlockRows), pass);
}

void aggregate_wide(const Cuda& cuda, const Pass<Axis::rows>& pass) {
  launch(cuda, aggregate_wide_kernel<Axis::rows>, pass.lines(), dim3(kWarp, kBlockRows), pass);
}

}  // namespace costvol::stereo
