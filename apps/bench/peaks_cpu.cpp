#include "peaks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/bench/peaks_cpu.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {
namespace {

double multiply_adds() {
  constexpr int kRounds = 1 << 20;
  // More independent sums than two pipes have stages.
  constexpr int kSums = 12;
  volatile float opaque = 0.5F;
  const Floats half = hn::Set(kF32, opaque);
  Floats sums[kSums];
  for (Floats& sum : sums) sum = hn::Set(kF32, opaque);
  for (int round = 0; round < kRounds; ++round) {
    COSTVOL_UNROLL
    for (Floats& sum : sums) sum = hn::MulAdd(sum, half, half);
  }
  for (const Floats& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(kF32, sum));
  return static_cast<double>(kRounds) * kSums * kIntLanes;
}

}  // namespace
}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol {
HWY_EXPORT(multiply_adds);
}

double costvol::bench::run_cpu_multiply_adds(const Context& context) {
  const int threads = context.executor().concurrency();
  std::atomic<double> total = 0;
  context.executor().run(threads,
                         [&](int /*thread*/) { total += HWY_DYNAMIC_DISPATCH(multiply_adds)(); });
  return total;
}
#endif
