// Launch helpers. Images put their rows on the grid's x axis, the only one without a low limit.
#pragma once

#include <cuda_runtime.h>

#include "core/backend.h"
#include "kernels/common/cuda/intrinsics.cuh"
#include "kernels/common/raster.h"

namespace costvol {

template <class... Parameters, class... Arguments>
void launch(const Cuda& cuda, void (*kernel)(Parameters...), dim3 grid, dim3 block,
            const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.stream = cuda.stream;
  gpu::check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

/// A grid of one axis, whose blocks size their shared memory at run time.
struct LaunchShape {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
  /// The kernel may start before the one before it has ended. It must then touch no memory until it
  /// has called `wait_for_earlier_kernel`. Needs `Capacity::overlaps_kernels`.
  bool starts_early = false;
};

template <class... Parameters, class... Arguments>
void launch(const Cuda& cuda, void (*kernel)(Parameters...), const LaunchShape& shape,
            const Arguments&... arguments) {
  constexpr int kSharedBytesWithoutAsking = 32 << 10;
  cudaLaunchConfig_t config{};
  config.gridDim = task_count(shape.blocks);
  config.blockDim = shape.threads;
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = cuda.stream;
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
  early.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &early;
  config.numAttrs = shape.starts_early ? 1 : 0;
  if (shape.shared_bytes > kSharedBytesWithoutAsking) {
    // Always the same limit, as another thread may be launching the kernel too.
    gpu::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    gpu::capacity().shared_bytes),
               "allow a kernel its shared memory");
  }
  gpu::check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

__device__ inline void wait_for_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

/// The memory that `LaunchShape` asks for. Such a kernel declares none of its own.
template <class T>
__device__ T* shared_memory() {
  extern __shared__ uint4 block_memory[];
  return reinterpret_cast<T*>(block_memory);
}

/// In a block of one axis.
__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int thread_count() { return static_cast<int>(blockDim.x); }
__device__ inline int lane_index() { return thread_index() % kWarp; }
__device__ inline int warp_index() { return thread_index() / kWarp; }

/// Blocks that each cover a `tile` of the image.
inline dim3 tile_grid(Size size, Size tile) {
  return {static_cast<unsigned>(divide_up(size.height, tile.height)),
          static_cast<unsigned>(divide_up(size.width, tile.width))};
}
__device__ inline int tile_column() { return static_cast<int>(blockIdx.y); }
__device__ inline int tile_row() { return static_cast<int>(blockIdx.x); }

inline constexpr int kBlockRows = 8;
inline constexpr int kBlockThreads = kWarp * kBlockRows;

/// A thread per pixel and a warp per 32 of a row. Threads beyond the image run too.
template <class... Parameters, class... Arguments>
void launch_per_pixel(const Cuda& cuda, void (*kernel)(Parameters...), Size size,
                      const Arguments&... arguments) {
  launch(cuda, kernel, tile_grid(size, {kWarp, kBlockRows}), dim3(kWarp, kBlockRows), arguments...);
}

/// In a block that is a warp wide.
__device__ inline int lane() { return static_cast<int>(threadIdx.x); }
__device__ inline int warp_in_block() { return static_cast<int>(threadIdx.y); }

__device__ inline int2 this_pixel() {
  return {tile_column() * kWarp + lane(), tile_row() * kBlockRows + warp_in_block()};
}

/// Fills a shared tile with `value_at(x, y)`, for a per-pixel block and `kHalo` pixels around it.
template <int kHalo, class T, class ValueAt>
__device__ void load_tile(T (&tile)[kBlockRows + 2 * kHalo][kWarp + 2 * kHalo],
                          const ValueAt& value_at) {
  constexpr int kWidth = kWarp + 2 * kHalo;
  constexpr int kCount = kWidth * (kBlockRows + 2 * kHalo);
#pragma unroll
  for (int first = 0; first < kCount; first += kBlockThreads) {
    const int i = first + warp_in_block() * kWarp + lane();
    if (i < kCount) {
      tile[i / kWidth][i % kWidth] = value_at(tile_column() * kWarp - kHalo + i % kWidth,
                                              tile_row() * kBlockRows - kHalo + i / kWidth);
    }
  }
  __syncthreads();
}

}  // namespace costvol
