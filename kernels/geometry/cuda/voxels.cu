// Each pixel has a part. A warp leaves a voxel's points with the first of its pixels, a hash table
// finds the first of the whole image, and a block for each row then writes those in order.
#include "kernels/geometry/voxels.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::geometry {
namespace {

constexpr unsigned kEmptySlot = ~0U;

__device__ unsigned pixel_index(const VoxelArgs& args, int x, int y) {
  return static_cast<unsigned>(y * args.map.size.width + x);
}

__global__ void gather_kernel(const __grid_constant__ VoxelArgs args) {
  const auto [x, y] = this_pixel();
  const bool is_inside = args.map.size.contains(x, y);
  const Places places = args.places_of(x, y, is_inside ? args.map.at(x, y) : NAN);
  const VoxelKey key = places.key();
  const unsigned peers = __match_any_sync(kAllLanes, static_cast<unsigned long long>(key));
  VoxelPart part{key, {}};
  for (unsigned rest = key == kNoVoxel ? 0 : peers; rest != 0; rest &= rest - 1)
    part.add(__shfl_sync(peers, places.inner(), __ffs(static_cast<int>(rest)) - 1), 1);
  if (__ffs(static_cast<int>(peers)) - 1 != lane()) part.sums[3] = 0;
  if (is_inside) args.memory.parts[pixel_index(args, x, y)] = part;
}

// The slot of the pixel's voxel, which it takes if there is none. A slot never changes its voxel.
__device__ unsigned* slot_of(const VoxelMemory& memory, int bits, unsigned pixel) {
  const VoxelKey key = memory.parts[pixel].key;
  for (unsigned slot = voxel_hash(key, bits);; slot = (slot + 1) & ((1U << bits) - 1)) {
    const unsigned holder = atomicCAS(memory.slots + slot, kEmptySlot, pixel);
    if (holder == kEmptySlot || memory.parts[holder].key == key) return memory.slots + slot;
  }
}

__global__ void claim_kernel(const __grid_constant__ VoxelArgs args, int bits) {
  const auto [x, y] = this_pixel();
  if (!args.map.size.contains(x, y)) return;
  const unsigned pixel = pixel_index(args, x, y);
  if (args.memory.parts[pixel].count() > 0) atomicMin(slot_of(args.memory, bits, pixel), pixel);
}

__global__ void join_kernel(const __grid_constant__ VoxelArgs args, int bits) {
  const auto [x, y] = this_pixel();
  if (!args.map.size.contains(x, y)) return;
  const unsigned pixel = pixel_index(args, x, y);
  VoxelPart& own = args.memory.parts[pixel];
  // Others add to a first part meanwhile, but its count is not 0 either way.
  if (own.count() == 0) return;
  const unsigned first = *slot_of(args.memory, bits, pixel);
  if (first == pixel) return;
  for (int i = 0; i < 4; ++i) atomicAdd(&args.memory.parts[first].sums[i], own.sums[i]);
  own.sums[3] = 0;
}

__device__ bool is_kept(const VoxelArgs& args, int x, int y) {
  return x < args.map.size.width &&
         args.memory.parts[pixel_index(args, x, y)].count() >= args.min_points;
}

__global__ void count_kernel(const __grid_constant__ VoxelArgs args) {
  const auto y = static_cast<int>(blockIdx.x);
  int count = 0;
  for (int first = 0; first < args.map.size.width; first += kBlockThreads)
    count += __syncthreads_count(static_cast<int>(is_kept(args, first + thread_index(), y)));
  if (thread_index() == 0) args.memory.counts[y] = count;
}

__global__ void write_kernel(const __grid_constant__ VoxelArgs args) {
  const auto y = static_cast<int>(blockIdx.x);
  const int height = args.map.size.height;
  __shared__ int before;
  __shared__ int total;
  __shared__ int of_warps[kBlockRows];
  if (thread_index() == 0) before = total = 0;
  __syncthreads();
  for (int row = thread_index(); row < height; row += kBlockThreads) {
    atomicAdd(&total, args.memory.counts[row]);
    if (row < y) atomicAdd(&before, args.memory.counts[row]);
  }
  __syncthreads();

  int next = before;
  for (int first = 0; first < args.map.size.width; first += kBlockThreads) {
    const int x = first + thread_index();
    const bool keeps = is_kept(args, x, y);
    const unsigned kept = __ballot_sync(kAllLanes, static_cast<int>(keeps));
    if (lane_index() == 0) of_warps[warp_index()] = __popc(kept);
    __syncthreads();
    int index = next + __popc(kept & ((1U << lane_index()) - 1));
    for (int warp = 0; warp < kBlockRows; ++warp) {
      index += warp < warp_index() ? of_warps[warp] : 0;
      next += of_warps[warp];
    }
    if (keeps) args.write(index, args.memory.parts[pixel_index(args, x, y)]);
    __syncthreads();
  }
  for (int i = total + y * kBlockThreads + thread_index(); i < args.capacity;
       i += height * kBlockThreads) {
    args.write_none(i);
  }
}

}  // namespace

void thin_to_voxels(const Cuda& cuda, const VoxelArgs& args) {
  const Size size = args.map.size;
  const int bits = slot_bits_for(size.area());
  gpu::check(cudaMemsetAsync(args.memory.slots, 0xFF, sizeof(unsigned) << bits, cuda.stream),
             "clear the voxels' table");
  launch_per_pixel(cuda, gather_kernel, size, args);
  launch_per_pixel(cuda, claim_kernel, size, args, bits);
  launch_per_pixel(cuda, join_kernel, size, args, bits);
  launch(cuda, count_kernel, LaunchShape{size.height, kBlockThreads}, args);
  launch(cuda, write_kernel, LaunchShape{size.height, kBlockThreads}, args);
}

}  // namespace costvol::geometry
