// Whole rows in 16-bit lanes; the few columns whose window leaves the image are then redone singly.
#include "kernels/stereo/features.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/features.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

HWY_FLATTEN void describe_row(const DescribeArgs& args, int y) {
  const Grey* rows[2 * kCensusRadius + 1];
  for (int dy = -kCensusRadius; dy <= kCensusRadius; ++dy) {
    rows[dy + kCensusRadius] = args.grey.row(std::clamp(y + dy, 0, args.size.height - 1));
  }
  const int width = args.size.width;
  const auto grey = [&](int x, int dy) { return hn::LoadU(kU16, rows[dy + kCensusRadius] + x); };

  Gradient* const gradients = args.features.gradient.row(y);
  for (int x = 0; x < width; x += kShortLanes) {
    const auto slope = [&](int dy) {
      return hn::BitCast(kI16, hn::ShiftRight<kSobelShift>(grey(x + 1, dy)) -
                                   hn::ShiftRight<kSobelShift>(grey(x - 1, dy)));
    };
    const auto sobel = slope(-1) + hn::ShiftLeft<1>(slope(0)) + slope(1);
    const auto gradient = hn::ShiftRight<2>(sobel + hn::Set(kI16, 2)) + hn::Set(kI16, 128);
    const hn::Rebind<Gradient, decltype(kI16)> narrow;
    hn::Store(hn::DemoteTo(narrow, hn::Max(gradient, hn::Set(kI16, 1))), narrow, gradients + x);
  }

  Census* const censuses = args.census_row(y);
  for (int x = 0; x < (args.has_census(y) ? width : 0); x += kShortLanes) {
    const auto centre = grey(x, 0);
    auto census = hn::Zero(kU16);
#pragma GCC unroll 16
    for (int bit = kCensusBits - 1; bit >= 0; --bit) {
      const Offset neighbour = census_neighbour(bit);
      // A true lane is -1.
      census = census + census - hn::VecFromMask(kU16, grey(x + neighbour.x, neighbour.y) < centre);
    }
    hn::Store(census, kU16, censuses + x);
  }

  for (int i = 0; i < std::min(kCensusRadius, width); ++i) {
    for (const int x : {i, width - 1 - i}) {
      int columns[2 * kCensusRadius + 1];
      for (int dx = -kCensusRadius; dx <= kCensusRadius; ++dx)
        columns[dx + kCensusRadius] = std::clamp(x + dx, 0, width - 1);
      describe_pixel(args, x, y, [&](int dx, int dy) -> int {
        return rows[dy + kCensusRadius][columns[dx + kCensusRadius]];
      });
    }
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(describe_row);

void describe(const Cpu& cpu, const DescribeArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(describe_row);
  cpu.for_rows(args.size.height, [&](int y) { kernel(args, y); });
}

}  // namespace costvol::stereo
#endif
