// Warp, forward. warp-inl.h says how a run of pixels is sampled.
#include "kernels/ops/warp/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/warp/warp.cpp"
#include <hwy/foreach_target.h>

#include "kernels/ops/warp/warp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

template <class Real>
void warp_run(const WarpArgs& args, const PixelRun& run) {
  constexpr auto kReals = kTag<Real>;
  const RunSamples<Real> samples(args, run);
  const RunTaps<Real>& across = samples.across;
  const RunTaps<Real>& down = samples.down;
  RunCorners<Real> corners(args.image, samples);
  HWY_ALIGN Real values[kLongestRun];
  for (int channel = 0; channel < args.channels(); ++channel) {
    corners.read(run.batch, channel);
    for (int i = 0; i < samples.count; i += kLanes<Real>) {
      const Reals<Real> upper = across.mix(i, corners(0, 0, i), corners(0, 1, i));
      const Reals<Real> lower = across.mix(i, corners(1, 0, i), corners(1, 1, i));
      hn::Store(down.mix(i, upper, lower), kReals, values + i);
    }
    run.write(values, args.out, channel);
  }
  if (args.inside.data == nullptr) return;
  for (int i = 0; i < samples.count; i += kLanes<Real>) {
    const Reals<Real> ones = RunTaps<Real>::where(across.is_inside + i, hn::Set(kReals, 1));
    hn::Store(RunTaps<Real>::where(down.is_inside + i, ones), kReals, values + i);
  }
  run.write(values, args.inside, 0);
}

void run_warp(const Cpu& cpu, const WarpArgs& args) {
  const auto work = args.image.dtype == DType::float64 ? warp_run<double> : warp_run<float>;
  for_each_run(cpu, args.field, [&](const PixelRun& run) { work(args, run); });
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(run_warp);

void warp(const Cpu& cpu, const WarpArgs& args) { HWY_DYNAMIC_DISPATCH(run_warp)(cpu, args); }

}  // namespace costvol::ops
#endif
