#include "kernels/stereo/smooth.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/smooth.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// `neighbour(i)` gives the pixels i steps away, with no value where they are outside.
template <class Neighbour>
HWY_INLINE Ints smoothed(int radius, const Neighbour& neighbour) {
  const Ints centre = neighbour(0);
  Ints sum = ints(0);
  Ints count = ints(1);
  for (int i = 1; i <= radius; ++i) {
    const Ints before = neighbour(-i) - centre;
    const Ints after = neighbour(i) - centre;
    const IntMask near = hn::Max(hn::Abs(before), hn::Abs(after)) < ints(kSmoothTolerance + 1);
    sum = sum + hn::IfThenElseZero(near, before + after);
    count = count + hn::IfThenElseZero(near, ints(2));
  }
  return centre + rounded_quotient(to_floats(sum), to_floats(count));
}

void smooth_along_row(const SmoothArgs& args, int y) {
  const int width = args.size.width;
  const Disparity* const input = args.disparity.row(y);
  Disparity* const output = args.between_passes.row(y);
  for (int x = 0; x < width; x += kIntLanes) {
    const auto unchecked = [&](int i) { return load_ints(input + x + i); };
    const auto checked = [&](int i) {
      return hn::IfThenElse(columns_inside(x + i, width), unchecked(i), ints(kNoDisparity));
    };
    const bool near_side = x < kSmoothRadius || x + kIntLanes + kSmoothRadius > width;
    hn::Store(near_side ? smoothed(kSmoothRadius, checked) : smoothed(kSmoothRadius, unchecked),
              kI32, output + x);
  }
}

void smooth_across_rows(const SmoothArgs& args, int y) {
  const int width = args.size.width;
  const int radius = std::min({kSmoothRadius, y, args.size.height - 1 - y});
  const Raster<const Disparity> input = args.between_passes;
  Disparity* const output = args.disparity.row(y);
  for (int x = 0; x < width; x += kIntLanes) {
    hn::Store(smoothed(radius, [&](int i) { return load_ints(&input(x, y + i)); }), kI32,
              output + x);
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(smooth_along_row);
HWY_EXPORT(smooth_across_rows);

void smooth(const Cpu& cpu, const SmoothArgs& args) {
  for (const auto pass :
       {HWY_DYNAMIC_DISPATCH(smooth_along_row), HWY_DYNAMIC_DISPATCH(smooth_across_rows)}) {
    cpu.for_rows(args.size.height, [&](int y) { pass(args, y); });
  }
}

}  // namespace costvol::stereo
#endif
