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

// The taps of many runs are worked out first, in a loop that the compiler vectorises.
HWY_INLINE void move_rows(const RealignArgs& args, int y) {
  constexpr int kRuns = 16;
  const Drift drift = args.survey->drift;
  const int width = args.size.width;
  for (int start = 0; start < width; start += kRuns * kRealignRun) {
    int firsts[kRuns];
    float weights[4][kRuns];
#pragma GCC unroll 1
    for (int run = 0; run < kRuns; ++run) {
      const auto [u, v] = args.run_middle(start + run * kRealignRun, y);
      const Taps down = Taps::at(drift.down(u, v), false);
      firsts[run] = down.first;
      for (int j = 0; j < 4; ++j) weights[j][run] = down.weights[j];
    }
    const int runs = std::min(kRuns, divide_up(width - start, kRealignRun));
    for (int run = 0; run < runs;) {
      const int first = firsts[run];
      for (; run < runs && firsts[run] == first; ++run) {
        const Taps down{first,
                        {weights[0][run], weights[1][run], weights[2][run], weights[3][run]}};
        for (int i = 0; i < kRealignRun; i += kIntLanes) {
          const int x = start + run * kRealignRun + i;
          store_greys(mix_rows(args, 1, down, x, y), &args.grey[1](x, y));
        }
      }
    }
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
