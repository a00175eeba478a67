// Lock-free union-find in four launches. Each block first labels its own tile in shared memory.
// Only a patch's weight matters, so a part that is large enough by itself joins one common root at
// once, which keeps the global trees tiny. The order of the unions varies; the patches do not.
#include "kernels/stereo/speckle.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::stereo {
namespace {

// The common root. It is below every node, and a union hangs the higher root under the lower.
constexpr int kLarge = -1;
constexpr int kTileRows = 16;
constexpr int kTilePixels = kWarp * kTileRows;

__device__ int root_of(const volatile int* parents, int node) {
  while (node != kLarge) {
    const int parent = parents[node];
    if (parent == node) break;
    node = parent;
  }
  return node;
}

__device__ void join(int* parents, int a, int b) {
  while (a != b) {
    const int higher = max(a, b);
    b = min(a, b);
    // If it had a parent already, that parent must be joined too.
    a = atomicMin(parents + higher, b);
    if (a == higher) return;
  }
}

__global__ void __launch_bounds__(kTilePixels) label_tiles_kernel(SpeckleArgs args) {
  take_turn();
  __shared__ int parents[kTilePixels];
  __shared__ int weights[kTilePixels];
  const int left = tile_column() * kWarp;
  const int top = tile_row() * kTileRows;
  const int x = left + lane();
  const int y = top + warp_in_block();
  const int self = warp_in_block() * kWarp + lane();
  const bool inside = args.size.contains(x, y);
  const Disparity value = inside ? args.disparity(x, y) : kNoDisparity;
  const Disparity above = inside && y > top ? args.disparity(x, y - 1) : kNoDisparity;

  // A bit for each pixel that joins the one on its left. Lane 0 has none there.
  const auto continuing = [&](Disparity own) {
    return __ballot_sync(kAllLanes, args.connects(own, __shfl_up_sync(kAllLanes, own, 1))) & ~1U;
  };
  const unsigned continues = continuing(value);
  const unsigned touches = __ballot_sync(kAllLanes, args.connects(value, above));
  // Where both rows go on and the pixels to the left touch too, the runs are joined already.
  const unsigned first_touches = touches & ~(touches << 1 & continues & continuing(above));
  // With this lane's bit shifted to the top, the leading zeros count the pixels back to the run's
  // start.
  const int run = self - __clz(~continues << (kWarp - 1 - lane()));
  parents[self] = run;
  weights[self] = 0;
  __syncthreads();
  if (first_touches >> lane() & 1) join(parents, run, self - kWarp);
  __syncthreads();
  const int root = root_of(parents, run);
  const bool ends_run = (continues >> 1 >> lane() & 1) == 0;
  int run_weight = inside ? args.weights(x, y) : 0;
#pragma unroll
  for (int step = 1; step < kWarp; step *= 2) {
    const int earlier = __shfl_up_sync(kAllLanes, run_weight, step);
    if (self - step >= run) run_weight += earlier;
  }
  if (ends_run) atomicAdd(weights + root, run_weight);
  __syncthreads();

  if (!inside) return;
  const bool is_settled = value == kNoDisparity || weights[root] >= args.least_weight;
  args.parents(x, y) = is_settled ? kLarge : args.node_at(left + root % kWarp, top + root / kWarp);
  args.weights(x, y) = is_settled ? 0 : weights[self];
}

__global__ void join_tiles_kernel(SpeckleArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const auto join_with = [&, x = x, y = y](int other_x, int other_y) {
    if (args.connects(args.disparity(x, y), args.disparity(other_x, other_y))) {
      int* parents = args.parents.data;
      join(parents, root_of(parents, args.node_at(x, y)),
           root_of(parents, args.node_at(other_x, other_y)));
    }
  };
  if (x > 0 && x % kWarp == 0) join_with(x - 1, y);
  if (y > 0 && y % kTileRows == 0) join_with(x, y - 1);
}

// Only roots gain weight, and only the others give theirs.
__global__ void count_kernel(SpeckleArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const int node = args.node_at(x, y);
  const int root = root_of(args.parents.data, node);
  if (root == kLarge || root == node) return;
  const int weight = args.weights.data[node];
  volatile int* const total = args.weights.data + root;
  // A patch that has enough gains no more, so that a huge one cannot overflow.
  if (weight > 0 && *total < args.least_weight) atomicAdd(args.weights.data + root, weight);
}

__global__ void clear_kernel(SpeckleArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const int root = root_of(args.parents.data, args.node_at(x, y));
  if (root != kLarge && args.weights.data[root] < args.least_weight) {
    args.disparity(x, y) = kNoDisparity;
  }
}

}  // namespace

void remove_speckles(const Cuda& cuda, const SpeckleArgs& args) {
  launch_chained(cuda, label_tiles_kernel, tile_grid(args.size, {kWarp, kTileRows}),
                 dim3(kWarp, kTileRows), args);
  chain_per_pixel(cuda, join_tiles_kernel, args.size, args);
  chain_per_pixel(cuda, count_kernel, args.size, args);
  chain_per_pixel(cuda, clear_kernel, args.size, args);
}

}  // namespace costvol::stereo
