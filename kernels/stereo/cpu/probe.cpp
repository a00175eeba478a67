#include "kernels/stereo/probe.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/probe.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

Ints levels_at(const Grey* greys) {
  const hn::Rebind<Grey, decltype(kI32)> narrow;
  return hn::ShiftRight<kProbeShift>(hn::PromoteTo(kI32, hn::LoadU(narrow, greys)));
}

// The sums of differences and of their squares, which come two to a lane.
struct Differences {
  Ints sum;
  Ints squares;

  HWY_INLINE void add(Ints right, Ints left) {
    const Ints pair = subtract_halves(right, left);
    sum = sum + dot_halves(pair, ints(0x10001));
    squares = squares + dot_halves(pair, pair);
  }
};

// Each lane tries a shift, with a row in its low half and the next in its high half. The right
// image's rows are put together like that once, and then read many times.
PatchPlace find_patch(const ProbeArgs& args, Offset patch) {
  constexpr int kRun = 64;
  constexpr int kRows = kPatchSide + 2 * kPatchRise - 1;
  constexpr int kDrops = 2 * kPatchRise + 1;
  const auto row_pair = [&](int side, int x, int y) {
    return join_halves(levels_at(&args.reduced[side](x, y)),
                       levels_at(&args.reduced[side](x, y + 1)));
  };
  HWY_ALIGN int left[kPatchSide / 2][kMaxLanes / 4];
  for (int j = 0; j < kPatchSide / 2; ++j) {
    for (int i = 0; i < kPatchSide; i += kIntLanes)
      hn::Store(row_pair(0, patch.x + i, patch.y + 2 * j), kI32, left[j] + i);
  }

  const Candidates shifts = args.shifts(patch);
  float least = INFINITY;
  PatchPlace best{};
  for (int last = shifts.last(); last >= shifts.first; last -= kRun) {
    const int count = std::min(kRun, last - shifts.first + 1);
    HWY_ALIGN int right[kRows][kRun + kMaxLanes / 4];
    for (int j = 0; j < kRows; ++j) {
      for (int i = 0; i < round_up(count, kIntLanes) + kPatchSide; i += kIntLanes)
        hn::Store(row_pair(1, patch.x - last + i, patch.y - kPatchRise + j), kI32, right[j] + i);
    }
    float costs[kDrops][kRun];
    for (int row = 0; row < kDrops; ++row) {
      HWY_ALIGN int sums[kRun];
      HWY_ALIGN int squares[kRun];
      for (int k = 0; k < count; k += kIntLanes) {
        Differences differences{ints(0), ints(0)};
#pragma GCC unroll 1
        for (int j = 0; j < kPatchSide / 2; ++j) {
          for (int i = 0; i < kPatchSide; ++i)
            differences.add(load_ints(&right[row + 2 * j][k + i]), ints(left[j][i]));
        }
        hn::Store(differences.sum, kI32, sums + k);
        hn::Store(differences.squares, kI32, squares + k);
      }
      for (int k = 0; k < round_up(count, kIntLanes); ++k)
        costs[row][k] = ProbeArgs::patch_cost(sums[k], squares[k], row - kPatchRise);
    }
    for (int k = 0; k < count; ++k) {
      for (int row = 0; row < kDrops; ++row) {
        if (costs[row][k] >= least) continue;
        least = costs[row][k];
        best = {last - k, row - kPatchRise};
      }
    }
  }
  return best;
}

HWY_NOINLINE float window_cost(const ProbeArgs& args, Offset window, Offset step) {
  const auto level_pairs = [&](int side, int x, int y) {
    constexpr int kHighest = 0xFFFF >> kProbeShift;
    return hn::ShiftRight<kProbeShift>(load_halves(&args.full[side](x, y))) &
           ints(kHighest * 0x10001);
  };
  Differences differences{ints(0), ints(0)};
  for (int y = window.y; y < window.y + kWindowHeight; ++y) {
    for (int i = 0; i < kWindowWidth; i += 2 * kIntLanes)
      differences.add(level_pairs(1, window.x + step.x + i, y + step.y),
                      level_pairs(0, window.x + i, y));
  }
  return centred_cost(hn::GetLane(hn::SumOfLanes(kI32, differences.sum)),
                      hn::GetLane(hn::SumOfLanes(kI32, differences.squares)),
                      kWindowWidth * kWindowHeight);
}

Roughness roughness_of(const ProbeArgs& args, int side, Offset window) {
  Roughness sum{};
  for (int j = 0; j < kWindowHeight; ++j) {
    // In halves, as each looks its own way.
    for (int i = 0; i < kWindowWidth / 2; ++i) {
      const Roughness left = args.roughness_at(side, window, i, j);
      const Roughness right = args.roughness_at(side, window, i + kWindowWidth / 2, j);
      sum = {sum.grain + left.grain + right.grain, sum.contrast + left.contrast + right.contrast};
    }
  }
  return sum;
}

void take_probe(const ProbeArgs& args, int index) {
  const Offset patch = args.patch(index);
  const Offset window = ProbeArgs::window_of(patch);
  const PatchPlace place = find_patch(args, patch);
  float costs[kWindowPlaces * kWindowPlaces];
  for (int i = 0; i < kWindowPlaces * kWindowPlaces; ++i)
    costs[i] = window_cost(args, window, ProbeArgs::window_step(place, i));
  Probe& probe = args.probes[index];
  probe.centre = args.centre_of(window);
  for (int side = 0; side < 2; ++side) probe.roughness[side] = roughness_of(args, side, window);
  probe.is_identical = window_cost(args, window, {0, 0}) == 0;
  settle_probe(place, costs, probe);
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(take_probe);

void take_probes(const Cpu& cpu, const ProbeArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(take_probe);
  cpu.for_rows(args.count(), [&](int index) { kernel(args, index); });
}

}  // namespace costvol::stereo
#endif
