// Runs the refiner's plain steps on Highway's lanes, sharing rows among the threads.
#include "kernels/network/steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/network/cpu/steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
// clang-format off
#include "kernels/network/codes-inl.h"
#include "kernels/network/clues-inl.h"
#include "kernels/network/fields-inl.h"
// clang-format on

namespace costvol::network::HWY_NAMESPACE {
namespace {

// A copy of the step cannot be changed by a vector's store, so it stays in registers.
template <class Kind>
HWY_NOINLINE HWY_FLATTEN void compute_cells(const Kind& shared, int y) {
  const Kind step = shared;
  for (int x = 0; x < step.size.width; x += kIntLanes) compute(step, Cells{step.size, x, y});
}

void compute_row(const Step& step, int y) {
  std::visit([y](const auto& each) { compute_cells(each, y); }, step);
}

}  // namespace
}  // namespace costvol::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::network {

HWY_EXPORT(compute_row);

void run(const Cpu& cpu, const Step& step) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(compute_row);
  cpu.for_rows(std::visit([](const auto& each) { return each.size.height; }, step),
               [&](int y) { kernel(step, y); });
}

}  // namespace costvol::network
#endif
