#include "kernels/stereo/clues.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/clues.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/stereo/clues-inl.h"

namespace costvol::stereo::HWY_NAMESPACE {
namespace {

template <class Step>
HWY_NOINLINE void compute_cells(Step step, int y) {
  for (int x = 0; x < step.size.width; x += kIntLanes) compute(step, Cells{step.size, x, y});
}

void compute_row(const ClueStep& step, int y) {
  std::visit([y](const auto& each) { compute_cells(each, y); }, step);
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(compute_row);

void run(const Cpu& cpu, const ClueStep& step) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(compute_row);
  cpu.for_rows(std::visit([](const auto& each) { return each.size.height; }, step),
               [&](int y) { kernel(step, y); });
}

}  // namespace costvol::stereo
#endif
