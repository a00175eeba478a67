// One block, with a thread for each probe.
#include "kernels/stereo/drift_fit.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::stereo {
namespace {

constexpr int kFitWarps = kMostProbes / kWarp;

template <class Sums>
__device__ Sums sum_over_block(const Sums& terms) {
  __shared__ Sums parts[kFitWarps];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < Sums::kSize; ++i) {
    const int sum = warp_sum(terms.sums[i]);
    if (lane_index() == 0) parts[warp_index()].sums[i] = sum;
  }
  __syncthreads();
  Sums total{};
#pragma unroll
  for (int i = 0; i < kFitWarps * Sums::kSize; ++i)
    total.sums[i % Sums::kSize] += parts[i / Sums::kSize].sums[i % Sums::kSize];
  return total;
}

__global__ void drift_fit_kernel(DriftFitArgs args) {
  __shared__ DropSample samples[kMostProbes];
  __shared__ int rank;
  const bool has_probe = thread_index() < args.count;
  const Probe probe = has_probe ? args.probes[thread_index()] : Probe{};
  const DropSample sample = args.sample(probe);
  samples[thread_index()] = sample;
  if (thread_index() == 0) rank = 0;
  __syncthreads();
  if (has_probe) atomicMax(&rank, rank_guess(samples, args.count, thread_index()));
  __syncthreads();

  DropField field =
      args.count > 0 ? guess_plane(samples, args.count, guess_ranked(rank)) : DropField{};
  DropMoments moments{};
  for (int round = 0; round < kDriftRounds; ++round) {
    moments = sum_over_block(DropMoments::of(sample, field, round));
    field = moments.solve(0);
  }
  const ProbeVotes votes = sum_over_block(args.votes(probe));
  if (thread_index() == 0) args.conclude(votes, moments);
}

}  // namespace

void fit_drift(const Cuda& cuda, const DriftFitArgs& args) {
  launch(cuda, drift_fit_kernel, dim3(1), dim3(kMostProbes), args);
}

}  // namespace costvol::stereo
