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

// Each lane tries a shift. The right image's rows are widened once, and then read many times.
PatchPlace find_patch(const ProbeArgs& args, Offset patch) {
  constexpr int kRun = 64;
  constexpr int kRows = kPatchSide + 2 * kPatchRise;
  constexpr int kDrops = 2 * kPatchRise + 1;
  const Candidates shifts = args.shifts(patch);
  float least = INFINITY;
  PatchPlace best{};
  for (int last = shifts.last(); last >= shifts.first; last -= kRun) {
    const int count = std::min(kRun, last - shifts.first + 1);
    HWY_ALIGN int right[kRows][kRun + kMaxLanes / 4];
    for (int j = 0; j < kRows; ++j) {
      for (int i = 0; i < round_up(count, kIntLanes) + kPatchSide; i += kIntLanes)
        hn::Store(levels_at(&args.reduced[1](patch.x - last + i, patch.y - kPatchRise + j)), kI32,
                  right[j] + i);
    }
    HWY_ALIGN int sums[kDrops][kRun];
    HWY_ALIGN int squares[kDrops][kRun];
    for (int row = 0; row < kDrops; ++row) {
      for (int k = 0; k < count; k += kIntLanes) {
        Ints sum = ints(0);
        Ints square = ints(0);
        for (int j = 0; j < kPatchSide; ++j) {
          const Grey* const left = &args.reduced[0](patch.x, patch.y + j);
          for (int i = 0; i < kPatchSide; ++i) {
            const Ints difference =
                load_ints(&right[row + j][k + i]) - ints(left[i] >> kProbeShift);
            sum = sum + difference;
            square = square + difference * difference;
          }
        }
        hn::Store(sum, kI32, sums[row] + k);
        hn::Store(square, kI32, squares[row] + k);
      }
    }
    for (int k = 0; k < count; ++k) {
      for (int row = 0; row < kDrops; ++row) {
        const float cost = ProbeArgs::patch_cost(sums[row][k], squares[row][k], row - kPatchRise);
        if (cost >= least) continue;
        least = cost;
        best = {last - k, row - kPatchRise};
      }
    }
  }
  return best;
}

float window_cost(const ProbeArgs& args, Offset window, Offset step) {
  Ints sum = ints(0);
  Ints squares = ints(0);
  for (int y = window.y; y < window.y + kWindowHeight; ++y) {
    for (int i = 0; i < kWindowWidth; i += kIntLanes) {
      const Ints difference = levels_at(&args.full[1](window.x + step.x + i, y + step.y)) -
                              levels_at(&args.full[0](window.x + i, y));
      sum = sum + difference;
      squares = squares + difference * difference;
    }
  }
  return centred_cost(hn::GetLane(hn::SumOfLanes(kI32, sum)),
                      hn::GetLane(hn::SumOfLanes(kI32, squares)), kWindowWidth * kWindowHeight);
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
