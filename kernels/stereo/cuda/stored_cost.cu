#include "kernels/common/cuda/launch.cuh"
#include "kernels/stereo/stored_cost.h"

namespace costvol::stereo {
namespace {

// A block takes a warp's worth of a row, and its warps share the candidates.
template <class T>
__global__ void quantise_kernel(QuantiseCostsArgs args) {
  __shared__ float best_of_warp[kBlockRows][kWarp];
  const CostScale& scale = args.scale;
  const int x = tile_column() * kWarp + lane();
  const int y = tile_row();
  const auto value = [&](int k) { return static_cast<float>(*args.values.at<T>(0, k, y, x)); };

  float perfect = scale.perfect;
  if (!scale.has_perfect) {
    perfect = scale.worst();
    for (int k = warp_in_block(); k < args.candidates.count; k += kBlockRows) {
      if (args.columns_inside(k).contains(x)) perfect = scale.better(perfect, value(k));
    }
    best_of_warp[warp_in_block()][lane()] = perfect;
    __syncthreads();
    for (const auto& best : best_of_warp) perfect = scale.better(perfect, best[lane()]);
  }
  if (x >= args.costs.size.width) return;
#pragma unroll 4
  for (int k = warp_in_block(); k < args.candidates.count; k += kBlockRows) {
    args.costs.row(y, k)[x] =
        args.columns_inside(k).contains(x) ? scale.cost(value(k), perfect) : scale.outside;
  }
}

// A warp reads along the pixels, and each thread collects a memory sector of its pixel's
// candidates.
__global__ void stored_cost_kernel(StoredCostArgs args, Volume volume) {
  constexpr int kSector = 32;
  const auto [x, y] = this_pixel();
  if (!volume.size.contains(x, y)) return;
  for (int first = 0; first < volume.pitch; first += kSector) {
    unsigned words[kSector / 4] = {};
#pragma unroll
    for (int i = 0; i < kSector; ++i) {
      words[i / 4] |= unsigned{args.at(x, y, first + i)} << i % 4 * 8;
    }
    auto* const to = reinterpret_cast<uint4*>(volume.at(x, y) + first);
    to[0] = {words[0], words[1], words[2], words[3]};
    to[1] = {words[4], words[5], words[6], words[7]};
  }
}

}  // namespace

void quantise_costs(const Cuda& cuda, const QuantiseCostsArgs& args) {
  with_element_type(args.values.dtype, [&](auto zero) {
    launch(cuda, quantise_kernel<decltype(zero)>, tile_grid(args.costs.size, {kWarp, 1}),
           dim3(kWarp, kBlockRows), args);
  });
}

void stored_cost(const Cuda& cuda, const StoredCostArgs& args, const Volume& volume) {
  launch_per_pixel(cuda, stored_cost_kernel, volume.size, args, volume);
}

}  // namespace costvol::stereo
