// The arithmetic of comparisons and their gradients, for kernels without tensor cores.
#pragma once

#include <cfloat>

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

/// The sum of `signed_left` terms is `signed_sum` of this sum and that of all `left`.
template <Term kTerm, class Real>
__device__ void add_term(Real& sum, Real left, Real right, Real own = 0) {
  if constexpr (kTerm == Term::product) {
    sum = fma(left, right, sum);
  } else if constexpr (kTerm == Term::distance) {
    sum += fabs(left - right);
  } else {
    sum = fma(left, half_step(own - right), sum);
  }
}

template <class Real>
__device__ Real signed_sum(Real half_steps, Real total_left) {
  return 2 * half_steps - total_left;
}

}  // namespace costvol
