// A run of a row's pixels in one voxel is a part. A hash table joins the parts, and the first pixel
// of each voxel then writes it, after those of the stretches before.
#include "kernels/geometry/voxels.h"

#include "kernels/common/cuda/chain.cuh"
#include "kernels/common/cuda/runs.cuh"

namespace costvol::geometry {
namespace {

constexpr unsigned kNobody = ~0U;

// The pixel that holds the voxel, which becomes this one if there is none.
__device__ unsigned find_holder(const VoxelMemory& memory, int bits, VoxelKey key, unsigned pixel) {
  for (unsigned slot = voxel_hash(key, bits);; slot = (slot + 1) & ((1U << bits) - 1)) {
    const unsigned holder = atomicCAS(memory.slots + slot, kNobody, pixel);
    if (holder == kNobody) return pixel;
    const volatile VoxelKey& held = memory.parts[holder].key;  // Another block has just written it.
    if (held == key) return holder;
  }
}

__global__ void join_kernel(const __grid_constant__ VoxelArgs args, int bits) {
  take_turn();
  const VoxelMemory& memory = args.memory;
  const auto [x, y] = this_pixel();
  const bool is_inside = args.map.size.contains(x, y);
  const Places places = args.places_of(x, y, is_inside ? args.map.at(x, y) : NAN);
  VoxelPart part{places.key(), {}};
  const LaneRun run = sum_over_run<Places::kMostSummed>(part.key, places.inner());
  if (!is_inside) return;
  const auto pixel = static_cast<unsigned>(y * args.map.size.width + x);
  memory.links[pixel] = {kNobody, pixel};
  if (run.length == 0 || part.key == kNoVoxel) return;

  part.add(run.sum, run.length);
  memory.parts[pixel] = part;
  __threadfence();  // Whoever finds this pixel in the table reads its part.
  const unsigned holder = find_holder(memory, bits, part.key, pixel);
  memory.links[pixel].holder = holder;
  if (holder == pixel) return;
  atomicMin(&memory.links[holder].first_pixel, pixel);
  // Two sums at once, as none overflows.
  using Pair = unsigned long long;
  for (int i = 0; i < 4; i += 2) {
    atomicAdd(reinterpret_cast<Pair*>(memory.parts[holder].sums + i),
              Pair{part.sums[i + 1]} << 32 | part.sums[i]);
  }
}

__device__ unsigned pixel_of_stretch() { return blockIdx.x * kVoxelStretch + threadIdx.x; }

__device__ unsigned holder_of(const VoxelArgs& args, unsigned pixel) {
  return pixel < args.map.size.area() ? args.memory.links[pixel].holder : kNobody;
}

// Only the first pixels of the voxels that are kept remain linked.
__global__ void __launch_bounds__(kVoxelStretch)
    count_kernel(const __grid_constant__ VoxelArgs args) {
  take_turn();
  const VoxelMemory& memory = args.memory;
  const unsigned pixel = pixel_of_stretch();
  const unsigned holder = holder_of(args, pixel);
  const bool keeps = holder != kNobody && all_hold(memory.links[holder].first_pixel == pixel,
                                                   memory.parts[holder].count() >= args.min_points);
  if (holder != kNobody && !keeps) memory.links[pixel].holder = kNobody;
  const int count = __syncthreads_count(static_cast<int>(keeps));
  if (thread_index() == 0) memory.counts[blockIdx.x] = count;
}

__global__ void __launch_bounds__(kVoxelStretch)
    write_kernel(const __grid_constant__ VoxelArgs args) {
  static_assert(kVoxelStretch == kWarp * kWarp, "A lane reads what one warp has counted.");
  __shared__ struct { int before, total, own; } of_warps[kWarp];
  take_turn();
  const unsigned holder = holder_of(args, pixel_of_stretch());
  int before = 0;
  int total = 0;
  for (unsigned stretch = threadIdx.x; stretch < gridDim.x; stretch += kVoxelStretch) {
    total += args.memory.counts[stretch];
    before += stretch < blockIdx.x ? args.memory.counts[stretch] : 0;
  }
  const unsigned kept = __ballot_sync(kAllLanes, static_cast<int>(holder != kNobody));
  before = warp_sum(before);
  total = warp_sum(total);
  if (lane_index() == 0) of_warps[warp_index()] = {before, total, __popc(kept)};
  __syncthreads();

  const auto counted = of_warps[lane_index()];
  const int first = warp_sum(counted.before + (lane_index() < warp_index() ? counted.own : 0));
  const unsigned unused = warp_sum(counted.total) + pixel_of_stretch();
  if (holder != kNobody)
    args.write(first + __popc(kept & ((1U << lane_index()) - 1)), args.memory.parts[holder]);
  if (unused < static_cast<unsigned>(args.capacity)) args.write_none(static_cast<int>(unused));
}

}  // namespace

void thin_to_voxels(const Cuda& cuda, const VoxelArgs& args) {
  const Size size = args.map.size;
  const int bits = slot_bits_for(size.area());
  chain_fill(cuda, reinterpret_cast<uint4*>(args.memory.slots), std::int64_t{1} << (bits - 2),
             uint4{kNobody, kNobody, kNobody, kNobody});
  chain_per_pixel(cuda, join_kernel, size, args, bits);
  const LaunchShape stretches =
      chained(divide_up<std::int64_t>(size.area(), kVoxelStretch), kVoxelStretch);
  launch(cuda, count_kernel, stretches, args);
  launch(cuda, write_kernel, stretches, args);
}

}  // namespace costvol::geometry
