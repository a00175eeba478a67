// The arithmetic of comparisons and their gradients, for kernels without tensor cores.
#pragma once

#include <cfloat>

#include "kernels/common/cuda/staging.cuh"
#include "kernels/common/term.h"

namespace costvol {

/// (sign(difference) + 1) / 2, in one instruction where comparisons would take three. Differences
/// below 2^-129, which is deep among the subnormal numbers, give something in between.
__device__ inline float half_step(float difference) {
  return __saturatef(fmaf(difference, FLT_MAX, 0.5F));
}
__device__ inline double half_step(double difference) {
  return difference > 0 ? 1 : difference < 0 ? 0 : 0.5;
}

COSTVOL_HOST_DEVICE constexpr bool is_signed(Term term) {
  return term == Term::signed_left || term == Term::ranked_left;
}

/// A value of `dtype`, as `add_term` takes it for `own`.
template <Term kTerm, class Real>
__device__ Widest<Real> as_own(Widest<Real> values, DType dtype) {
  if constexpr (kTerm == Term::ranked_left) {
#pragma unroll
    for (float& value : values.values)
      value = 0.5F + rank_of(dtype == DType::float16 ? __half_as_ushort(__float2half_rn(value))
                                                     : __float_as_uint(value) >> 16);
  }
  return values;
}

/// The sum of `signed_left` terms is `signed_sum` of this sum and that of all `left`.
template <Term kTerm, class Real>
__device__ void add_term(Real& sum, Real left, Real right, Real own = 0) {
  if constexpr (kTerm == Term::product) {
    sum = fma(left, right, sum);
  } else if constexpr (kTerm == Term::distance) {
    sum += fabs(left - right);
  } else if constexpr (kTerm == Term::ranked_left) {
    // Ranks are whole numbers, and `own` has a half more. That spares a third of the instructions.
    sum = fma(left, __saturatef(own - right), sum);
  } else {
    sum = fma(left, half_step(own - right), sum);
  }
}

template <class Real>
__device__ Real signed_sum(Real half_steps, Real total_left) {
  return 2 * half_steps - total_left;
}

}  // namespace costvol
