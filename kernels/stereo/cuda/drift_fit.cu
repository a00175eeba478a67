// One block. Eight threads try each guess. Then one warp does the rounds, which needs no barriers.
#include "kernels/stereo/drift_fit.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

constexpr int kThreadsPerGuess = 8;
constexpr int kFitThreads = kMostProbes * kThreadsPerGuess;

template <class Sums, class TermsOf>
__device__ Sums sum_over_probes(const TermsOf& terms_of) {
  Sums total{};
#pragma unroll
  for (int first = 0; first < kMostProbes; first += kWarp) {
    const Sums terms = terms_of(first + lane_index());
#pragma unroll
    for (int i = 0; i < Sums::kSize; ++i) total.sums[i] += terms.sums[i];
  }
#pragma unroll
  for (int& sum : total.sums) sum = warp_sum(sum);
  return total;
}

__global__ void __launch_bounds__(kFitThreads) drift_fit_kernel(DriftFitArgs args) {
  take_turn();
  __shared__ DropSample samples[kMostProbes];
  __shared__ ProbeVotes votes[kMostProbes];
  __shared__ DropField guesses[kMostProbes];
  __shared__ int rank;
  const int index = thread_index();
  if (index < kMostProbes) {
    const Probe probe = index < args.count ? args.probes[index] : Probe{};
    samples[index] = args.sample(probe);
    votes[index] = args.votes(probe);
  }
  if (index == 0) rank = 0;
  __syncthreads();
  if (index < kMostProbes)
    guesses[index] = index < args.count ? guess_plane(samples, args.count, index) : DropField{};
  __syncthreads();

  const int guess = index / kThreadsPerGuess;
  int support = support_of(guesses[guess], samples, index % kThreadsPerGuess, kThreadsPerGuess);
#pragma unroll
  for (int step = 1; step < kThreadsPerGuess; step *= 2)
    support += __shfl_xor_sync(kAllLanes, support, step);
  const unsigned best = warp_max(guess < args.count ? rank_guess(guess, support) : 0);
  if (lane_index() == 0) atomicMax(&rank, static_cast<int>(best));
  __syncthreads();
  if (warp_index() > 0) return;

  DropField field = guesses[guess_ranked(rank)];
  DropMoments moments{};
  for (int round = 0; round < kDriftRounds; ++round) {
    if (round > 0) field = moments.solve(0);
    moments = sum_over_probes<DropMoments>(
        [&](int i) { return DropMoments::of(samples[i], field, round); });
  }
  const auto all = sum_over_probes<ProbeVotes>([&](int i) { return votes[i]; });
  if (index == 0) args.conclude(all, moments);
}

}  // namespace

void fit_drift(const Cuda& cuda, const DriftFitArgs& args) {
  launch_chained(cuda, drift_fit_kernel, dim3(1), dim3(kFitThreads), args);
}

}  // namespace costvol::stereo
