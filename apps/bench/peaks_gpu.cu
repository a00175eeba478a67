#include "kernels/common/cuda/tensor_core.cuh"
#include "peaks.h"

namespace costvol::bench {
namespace {

constexpr int kRounds = 4096;
constexpr int kChains = 8;

template <Unit kUnit>
__global__ void multiply_add_kernel(float factor, float* sink) {
  float sums[kChains][4];
  for (int i = 0; i < 4 * kChains; ++i) sums[i / 4][i % 4] = static_cast<float>(i + thread_index());
  const Blocks operand{{__float_as_uint(factor), threadIdx.x, blockIdx.x, blockDim.x}};
#pragma unroll 16
  for (int round = 0; round < kRounds; ++round) {
#pragma unroll
    for (float(&chain)[4] : sums) {
      if constexpr (kUnit == Unit::tensor_cores) {
        multiply_blocks<__half>(chain, operand, operand.words);
      } else {
        for (float& sum : chain) sum = fmaf(sum, factor, 0.5F);
      }
    }
  }
  float total = 0;
  for (int i = 0; i < 4 * kChains; ++i) total += sums[i / 4][i % 4];
  if (total == -1) *sink = total;
}

}  // namespace

double run_gpu_multiply_adds(const Context& context, Unit unit, float* sink) {
  const LaunchShape shape{8 * gpu::capacity().multiprocessors, kBlockThreads};
  const bool is_tensor = unit == Unit::tensor_cores;
  launch(Cuda{context.stream()},
         is_tensor ? multiply_add_kernel<Unit::tensor_cores> : multiply_add_kernel<Unit::float32>,
         shape, 0.5F, sink);
  const int per_thread = is_tensor ? 16 * 8 * kMmaDepth / kWarp : 4;
  return static_cast<double>(shape.blocks) * shape.threads * kRounds * kChains * per_thread;
}

}  // namespace costvol::bench
