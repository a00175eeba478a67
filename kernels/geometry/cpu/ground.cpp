// The fit is too short to share among threads.
#include "kernels/geometry/ground.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/geometry/cpu/ground.cpp"
#include <hwy/foreach_target.h>

#include "kernels/geometry/cpu/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::geometry::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void fit_ground(const GroundArgs& args) {
  GroundMemory memory;
  const GroundFit fit(args, memory);
  const auto each = [](int count, const auto& work) HWY_ATTR {
    for (int item = 0; item < count; ++item) work(item);
  };
  if (!args.prior.has_ground()) {
    fit.take_samples(each);
    for (int first = 0; first < kGroundGuesses; first += kGuessesAtOnce) fit.guess(first, each);
  }
  fit.refine(each);
}

HWY_FLATTEN void find_row_heights(const HeightArgs& args, int y) {
  const MeasuredMap map = args.map;
  const Level level = *args.level;
  for_measured_runs(map, y, [&](Run run, float* values) HWY_ATTR {
    for (int i = 0; i < run.count; ++i)
      values[i] = level.height_of(map.ray(run.first + i, y), map.depth(values[i]));
    copy_run(values, 1, &args.heights(run.first, y), args.heights.column_stride, run.count);
  });
}

}  // namespace
}  // namespace costvol::geometry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::geometry {

HWY_EXPORT(fit_ground);
HWY_EXPORT(find_row_heights);

void find_ground(const Cpu& /*cpu*/, const GroundArgs& args) {
  HWY_DYNAMIC_DISPATCH(fit_ground)(args);
}

void find_heights(const Cpu& cpu, const HeightArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(find_row_heights);
  cpu.for_rows(args.map.size.height, [&](int y) { kernel(args, y); });
}

}  // namespace costvol::geometry
#endif
