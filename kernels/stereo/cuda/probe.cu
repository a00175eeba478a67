// A block for each probe. A thread tries a place of the patch, and then a warp one of the window.
#include "kernels/stereo/probe.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

constexpr int kProbeWarps = 16;
constexpr int kDrops = 2 * kPatchRise + 1;
static_assert(kWindowWidth == kWarp);

__device__ PatchPlace find_patch(const ProbeArgs& args, Offset patch) {
  __shared__ unsigned long long least;
  __shared__ int left[kPatchSide][kPatchSide];
  if (thread_index() == 0) least = ~0ULL;
  if (const int i = thread_index() % kPatchSide, j = thread_index() / kPatchSide; j < kPatchSide)
    left[j][i] = args.reduced[0](patch.x + i, patch.y + j) >> kProbeShift;
  __syncthreads();

  const Candidates shifts = args.shifts(patch);
  for (int first = 0; first < shifts.count * kDrops; first += thread_count()) {
    const int task = min(first + thread_index(), shifts.count * kDrops - 1);
    const int k = task % shifts.count;
    const int row = task / shifts.count;
    int sum = 0;
    int squares = 0;
#pragma unroll
    for (int j = 0; j < kPatchSide; ++j) {
      const Grey* const right =
          &args.reduced[1](patch.x - shifts.last() + k, patch.y - kPatchRise + row + j);
#pragma unroll
      for (int i = 0; i < kPatchSide; ++i) {
        const int difference = (right[i] >> kProbeShift) - left[j][i];
        sum += difference;
        squares += difference * difference;
      }
    }
    // Positive floats order like their bits. The place comes below them, in the CPU's order.
    const unsigned cost = __float_as_uint(ProbeArgs::patch_cost(sum, squares, row - kPatchRise));
    const unsigned lowest = warp_min(cost);
    const unsigned place = warp_min(cost == lowest ? k * kDrops + row : ~0U);
    if (lane_index() == 0) atomicMin(&least, static_cast<unsigned long long>(lowest) << 32 | place);
  }
  __syncthreads();
  const auto place = static_cast<int>(least & ~0U);
  return {shifts.last() - place / kDrops, place % kDrops - kPatchRise};
}

__device__ float window_cost(const ProbeArgs& args, Offset window, Offset step) {
  const int x = window.x + lane_index();
  int sum = 0;
  int squares = 0;
#pragma unroll
  for (int j = 0; j < kWindowHeight; ++j) {
    const int difference =
        args.level(1, x + step.x, window.y + j + step.y) - args.level(0, x, window.y + j);
    sum += difference;
    squares += difference * difference;
  }
  return centred_cost(warp_sum(sum), warp_sum(squares), kWindowWidth * kWindowHeight);
}

__device__ Roughness roughness_of(const ProbeArgs& args, int side, Offset window) {
  Roughness sum{};
#pragma unroll
  for (int j = 0; j < kWindowHeight; ++j) {
    const Roughness own = args.roughness_at(side, window, lane_index(), j);
    sum = {sum.grain + own.grain, sum.contrast + own.contrast};
  }
  return {warp_sum(sum.grain), warp_sum(sum.contrast)};
}

__global__ void __launch_bounds__(kProbeWarps* kWarp)
    probe_kernel(const __grid_constant__ ProbeArgs args) {
  take_turn();
  __shared__ float costs[kWindowPlaces * kWindowPlaces];
  const auto index = static_cast<int>(blockIdx.x);
  const Offset patch = args.patch(index);
  const Offset window = ProbeArgs::window_of(patch);
  const PatchPlace place = find_patch(args, patch);
  for (int i = warp_index(); i < kWindowPlaces * kWindowPlaces; i += kProbeWarps) {
    const float cost = window_cost(args, window, ProbeArgs::window_step(place, i));
    if (lane_index() == 0) costs[i] = cost;
  }
  __syncthreads();

  Probe& probe = args.probes[index];
  if (warp_index() < 2) {
    const Roughness roughness = roughness_of(args, warp_index(), window);
    if (lane_index() == 0) probe.roughness[warp_index()] = roughness;
  } else if (warp_index() == 2) {
    const bool is_identical = window_cost(args, window, {0, 0}) == 0;
    if (lane_index() == 0) probe.is_identical = is_identical;
  } else if (thread_index() == 3 * kWarp) {
    probe.centre = args.centre_of(window);
    settle_probe(place, costs, probe);
  }
}

}  // namespace

void take_probes(const Cuda& cuda, const ProbeArgs& args) {
  if (args.count() > 0)
    launch_chained(cuda, probe_kernel, dim3(args.count()), dim3(kProbeWarps * kWarp), args);
}

}  // namespace costvol::stereo
