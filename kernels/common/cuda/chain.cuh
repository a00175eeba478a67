// A long chain of short kernels, each of which starts while the one before it drains.
#pragma once

#include "kernels/common/cuda/divisor.cuh"
#include "kernels/common/cuda/launch.cuh"

namespace costvol {

/// The first call in each kernel of a chain.
__device__ inline void take_turn() {
  wait_for_earlier_kernel();
  let_next_kernel_start();
}

inline LaunchShape chained(std::int64_t blocks, int threads) {
  return {blocks, threads, 0, gpu::capacity().overlaps_kernels};
}

/// As `launch` and `launch_per_pixel`, for kernels that take their turn.
template <class... Parameters, class... Arguments>
void launch_chained(const Cuda& cuda, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                    const Arguments&... arguments) {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization, {}, {}};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid,        block,  0,
                                  cuda.stream, &early, gpu::capacity().overlaps_kernels ? 1U : 0U};
  gpu::check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}
template <class... Parameters, class... Arguments>
void chain_per_pixel(const Cuda& cuda, void (*kernel)(Parameters...), Size size,
                     const Arguments&... arguments) {
  launch_chained(cuda, kernel, tile_grid(size, {kWarp, kBlockRows}), dim3(kWarp, kBlockRows),
                 arguments...);
}

template <class Word>
__global__ void fill_kernel(Word* words, std::int64_t count, Word value) {
  take_turn();
  const std::int64_t index = std::int64_t{blockIdx.x} * kBlockThreads + thread_index();
  if (index < count) words[index] = value;
}

/// In place of `cudaMemsetAsync`, which would break the chain.
template <class Word>
void chain_fill(const Cuda& cuda, Word* words, std::int64_t count, Word value) {
  launch(cuda, fill_kernel<Word>,
         chained(divide_up<std::int64_t>(count, kBlockThreads), kBlockThreads), words, count,
         value);
}

/// A thread for each position, and a warp for 32 of a row. Blocks are small, so that a pyramid's
/// small levels still spread over the GPU.
class PositionGrid {
 public:
  explicit PositionGrid(Size size) : size_(size), across_(divide_up(size.width, kWarp)) {}

  LaunchShape shape() const {
    return chained(std::int64_t{across_.value()} * divide_up(size_.height, kRows), kWarp * kRows);
  }

  /// Calls `work(x, y)` if the thread has a position.
  template <class Work>
  __device__ void at_own(const Work& work) const {
    int rest = static_cast<int>(blockIdx.x);
    const int x = across_.split(rest) * kWarp + lane_index();
    const int y = rest * kRows + warp_index();
    if (size_.contains(x, y)) work(x, y);
  }

 private:
  static constexpr int kRows = 4;

  Size size_;
  Divisor across_;
};

}  // namespace costvol
