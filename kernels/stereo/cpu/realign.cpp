#include "kernels/stereo/realign.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/realign.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr hn::Rebind<Grey, decltype(kI32)> kGreys;

// In the order of Taps::mix.
template <class At>
HWY_INLINE Floats mix(const Taps& taps, const At& at) {
  const auto term = [&](int i) { return hn::Set(kF32, taps.weights[i]) * at(i); };
  return (term(0) + term(1)) + (term(2) + term(3));
}

HWY_INLINE Floats mix_rows(const RealignArgs& args, int side, const Taps& down, int x, int y) {
  return mix(down, [&](int j) {
    const int row = std::clamp(y + down.first + j, 0, args.size.height - 1);
    return to_floats(hn::PromoteTo(kI32, hn::LoadU(kGreys, &args.old_grey[side](x, row))));
  });
}

HWY_INLINE void store_greys(Floats values, Grey* to) {
  const Floats greys = hn::Min(values + hn::Set(kF32, 0.5F), hn::Set(kF32, kWhiteGrey));
  hn::StoreU(hn::DemoteTo(kGreys, truncated(greys)), kGreys, to);
}

void move_rows(const RealignArgs& args, int y) {
  const Drift drift = args.survey->drift;
  for (int x = 0; x < args.size.width; x += kRealignRun) {
    const auto [u, v] = args.run_middle(x, y);
    const Taps down = Taps::at(drift.down(u, v), false);
    for (int i = x; i < x + kRealignRun; i += kIntLanes)
      store_greys(mix_rows(args, 1, down, i, y), &args.grey[1](i, y));
  }
}

void resample_row(const RealignArgs& args, int side, int y) {
  const auto [width, height] = args.size;
  for (int x = 0; x < width; x += kRealignRun) {
    const RunTaps taps = args.taps(side, x, y);
    const int first = x + taps.across.first;
    if (first < 0 || first + kRealignRun + 3 > width) {
      for (int i = x; i < std::min(x + kRealignRun, width); ++i)
        args.realign_pixel(side, i, y, taps);
      continue;
    }
    for (int i = 0; i < kRealignRun; i += kIntLanes) {
      store_greys(mix(taps.across,
                      [&](int j) { return mix_rows(args, side, taps.down, first + i + j, y); }),
                  &args.grey[side](x + i, y));
    }
    if (side == 1 && args.survey->moves_a_row) {
      const int row = std::clamp(y + taps.down.nearest(), 0, height - 1);
      std::copy_n(&args.old_colour(x + taps.across.nearest(), row), kRealignRun,
                  &args.right_colour(x, y));
    }
  }
}

void realign_row(const RealignArgs& given, int side, int y) {
  const RealignArgs args = given;  // Stores cannot change a copy, so it stays in registers.
  args.is_slight() ? move_rows(args, y) : resample_row(args, side, y);
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(realign_row);

void realign_images(const Cpu& cpu, const RealignArgs& args) {
  if (!args.survey->changes_images()) return;
  cpu.for_rows(args.size.height, [&](int y) {
    for (int side = args.first_side(); side < 2; ++side)
      std::copy_n(args.grey[side].row(y), args.size.width, args.old_grey[side].row(y));
    if (args.survey->moves_a_row)
      std::copy_n(args.right_colour.row(y), args.size.width, args.old_colour.row(y));
  });
  const auto kernel = HWY_DYNAMIC_DISPATCH(realign_row);
  cpu.for_rows(args.size.height, [&](int y) {
    for (int side = args.first_side(); side < 2; ++side) kernel(args, side, y);
  });
}

}  // namespace costvol::stereo
#endif
