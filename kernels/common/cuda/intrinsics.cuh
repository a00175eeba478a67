// Reductions over a warp, and exact arithmetic, for every architecture.
#pragma once

#include <cuda_runtime.h>

namespace costvol {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

__device__ inline unsigned warp_min(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kAllLanes, value);
#else
  for (int step = 1; step < kWarp; step *= 2) {
    value = min(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  return value;
#endif
}

__device__ inline unsigned warp_max(unsigned value) { return ~warp_min(~value); }

__device__ inline int warp_sum(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  for (int step = 1; step < kWarp; step *= 2) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
#endif
}

/// Rounded to nearest, ties to even, exactly as the CPU's float division does it.
__device__ inline int rounded_quotient(float dividend, float divisor) {
  return __float2int_rn(__fdiv_rn(dividend, divisor));
}

}  // namespace costvol
