// Lets neighbouring lanes with the same key share one atomic operation.
#pragma once

#include "kernels/common/cuda/launch.cuh"

namespace costvol {

struct LaneRun {
  unsigned sum;
  int length;  ///< 0 in all lanes but the run's first.
};

/// Adds up `term` over each run of lanes with equal keys. Runs are cut at multiples of kLongest
/// lanes. The whole warp takes part.
template <int kLongest, class Key>
__device__ LaneRun sum_over_run(Key key, unsigned term) {
  const bool is_first = __shfl_up_sync(kAllLanes, key, 1) != key || lane_index() % kLongest == 0;
  // The bit above the lanes ends the last run.
  const std::uint64_t firsts = __ballot_sync(kAllLanes, is_first) | std::uint64_t{1} << kWarp;
  const int remaining = __ffs(static_cast<int>(firsts >> (lane_index() + 1)));
#pragma unroll
  for (int step = 1; step < kLongest; step *= 2) {
    const unsigned later = __shfl_down_sync(kAllLanes, term, step);
    if (step < remaining) term += later;
  }
  return {term, is_first ? remaining : 0};
}

}  // namespace costvol
