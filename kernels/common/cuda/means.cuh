// The weighted means of losses. Each block has a share, and all sums have a fixed order.
#pragma once

#include "kernels/common/cuda/staging.cuh"
#include "kernels/common/weighted_sum.h"

namespace costvol {

/// For all threads of a block of kThreads, in a fixed order. `room` holds a value for each warp.
template <int kThreads>
__device__ WeightedSum block_total(WeightedSum own, WeightedSum* room) {
#pragma unroll
  for (int step = 1; step < kWarp; step *= 2) {
    own.add(
        {__shfl_xor_sync(kAllLanes, own.sum, step), __shfl_xor_sync(kAllLanes, own.weight, step)});
  }
  if (lane_index() == 0) room[warp_index()] = own;
  __syncthreads();
  WeightedSum total;
#pragma unroll
  for (int warp = 0; warp < kThreads / kWarp; ++warp) total.add(room[warp]);
  __syncthreads();
  return total;
}

/// Adds up the shares of each of the columns of `means`, which have equally many. It may start
/// before the kernel that writes them ends.
void write_means(const Cuda& cuda, const Slice& means, const WeightedSum* shares,
                 std::int64_t count);

/// For a gradient: the sum of the mask of each mean. The mask's layers are images, of which the
/// `means` have equally many. An absent mask takes no memory and no kernel.
class MaskSums {
 public:
  MaskSums() = default;
  MaskSums(Arena& arena, const Slice& mask, int means);

  COSTVOL_HOST_DEVICE explicit operator bool() const { return blocks_ > 0; }

  /// The next kernel may start early.
  void run(const Cuda& cuda) const;

  /// The whole block takes part.
  template <int kThreads>
  __device__ double of_mean(int mean, WeightedSum* room) const {
    WeightedSum own;
    for (int i = thread_index(); i < blocks_; i += kThreads) own.sum += shares_[mean * blocks_ + i];
    return block_total<kThreads>(own, room).sum;
  }

 private:
  Slice mask_;
  int means_ = 0;
  int blocks_ = 0;  ///< For each mean.
  double* shares_ = nullptr;
};

}  // namespace costvol
