// Reductions over a warp, and exact or quick arithmetic, for every architecture.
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

/// For floats each is one instruction, good to two units in the last place, without subnormals.
__device__ inline float quick_inverse(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
__device__ inline float quick_inverse_root(float value) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
__device__ inline float quick_exp2(float value) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
__device__ inline double quick_inverse(double value) { return __drcp_rn(value); }
__device__ inline double quick_inverse_root(double value) { return rsqrt(value); }
__device__ inline double quick_exp2(double value) { return exp2(value); }

inline constexpr double kLog2E = 1.4426950408889634;

/// Rounded to nearest, ties to even, exactly as the CPU's float division does it.
__device__ inline int rounded_quotient(float dividend, float divisor) {
  return __float2int_rn(__fdiv_rn(dividend, divisor));
}

}  // namespace costvol
