// Runs the flow steps on Highway's lanes, sharing rows among the threads.
#include "kernels/flow/steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/flow/cpu/steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/flow/steps-inl.h"

namespace costvol::flow::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// A copy of the step cannot be changed by a vector's store, so it stays in registers.
template <class Step>
HWY_NOINLINE HWY_FLATTEN void compute_row(const Step& shared, int y) {
  const Step step = shared;
  const int width = step.size.width;
  if constexpr (Step::kDomain == Domain::pixels) {
    for (int parity = 0; parity < 2; ++parity) {
      for_pixels(width, parity, y, [&](const auto& at) { compute(step, at); });
    }
  } else if constexpr (Step::kDomain == Domain::cells) {
    for (int x = 0; x < width; x += kIntLanes) compute(step, Cells{step.size, x, y});
  } else {
    for (int x = 0; x < width; ++x) compute(step, x, y);
  }
}

template <class Step>
void compute_row(const BothWays<Step>& step, int row) {
  const int height = step.forward.size.height;
  compute_row(row < height ? step.forward : step.backward, row % height);
}

void compute_any_row(const FlowStep& any_step, int row) {
  std::visit([row](const auto& step) { compute_row(step, row); }, any_step);
}

HWY_FLATTEN void relax_row(const Relax& shared, int half_sweep, int y) {
  const Relax step = shared;
  for_pixels(step.size.width, (y + half_sweep) % 2, y,
             [&](const auto& at) { relax_pixels(step, half_sweep, at); });
}

}  // namespace
}  // namespace costvol::flow::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::flow {

HWY_EXPORT(compute_any_row);
HWY_EXPORT(relax_row);

void run(const Cpu& cpu, const FlowStep& step) {
  const int rows = std::visit([](const auto& each) { return extent_of(each).height; }, step);
  const auto kernel = HWY_DYNAMIC_DISPATCH(compute_any_row);
  cpu.for_rows(rows, [&](int row) { kernel(step, row); });
}

// All sweeps pass through a band together, each a row behind the one before, while its rows are in
// the cache. A band cannot wait for its neighbours, so each half sweep stays a row further from
// them, and the wedges that this leaves are done afterwards. The result is that of whole sweeps.
void relax(const Cpu& cpu, const Relax& step) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(relax_row);
  const int height = step.size.height;
  const int passes = step.half_sweeps();
  const int bands = clamped(height / (2 * passes), 1, 2 * cpu.threads());
  const auto start_of = [&](int band) {
    return static_cast<int>(std::int64_t{height} * band / bands);
  };
  const auto sweep_together = [&](int begin, int end, const auto& includes) {
    for (int front = begin; front < end + passes; ++front) {
      for (int pass = 0; pass < passes; ++pass) {
        if (includes(front - pass, pass)) kernel(step, pass, front - pass);
      }
    }
  };
  cpu.for_ranges(bands, 1, [&](int band, int next) {
    const int begin = start_of(band);
    const int end = start_of(next);
    sweep_together(begin, end, [&](int y, int pass) {
      return y >= (begin > 0 ? begin + pass : 0) && y < (end < height ? end - pass : height);
    });
  });
  cpu.for_ranges(bands - 1, 1, [&](int /*band*/, int next) {
    const int seam = start_of(next);
    sweep_together(seam - passes, seam + passes,
                   [&](int y, int pass) { return y >= seam - pass && y < seam + pass; });
  });
}

}  // namespace costvol::flow
#endif
