// The plane sweep as steps for lanes. A pixel projects itself once for a block of channels.
#pragma once

#include <variant>

#include "kernels/ops/plane_sweep/plane_sweep.h"

namespace costvol::ops {

inline constexpr int kSweepChannels = 8;

inline int channel_blocks(const Sweep& sweep) { return divide_up(sweep.channels, kSweepChannels); }

struct PlaneSweep : Sweep {
  Extent extent() const {
    return {items, reduce == SweepReduction::variance ? channel_blocks(*this) : groups, planes,
            size};
  }
};

/// The sources' gradient while it is summed: dense, with a sheet for each (n, view, channel).
struct SweepSums {
  SweepSums(Arena& arena, const Sweep& sweep)
      : sheets(sweep.views * sweep.channels), size(sweep.size) {
    if (!sweep.grad_sources) return;
    const std::int64_t all_sheets = std::int64_t{sweep.items} * sheets;
    sums = arena.take(sweep.is_deterministic ? DType::float64 : real_dtype_for(sweep.dtype),
                      all_sheets * size.area());
    if (sweep.is_deterministic) exponents = arena.take<int>(all_sheets);
    while (std::int64_t{1} << count_bits < size.area() * sweep.planes) ++count_bits;
  }

  using Fixed = unsigned long long;  // The type that atomicAdd takes.
  static constexpr int kNoExponent = -2000;
  static constexpr int kNotFinite = 2000;

  void* sums = nullptr;
  /// If they are given, the sums are whole numbers, which add up the same in any order. A sheet's
  /// terms are below 2 to this power.
  int* exponents = nullptr;
  int count_bits = 0;  ///< A sum has at most 2 to this power terms.
  int sheets;          ///< Of an item.
  Size size;

  COSTVOL_HOST_DEVICE std::int64_t index_of(std::int64_t sheet, int x, int y) const {
    return (sheet * size.height + y) * size.width + x;
  }
  COSTVOL_HOST_DEVICE int fixed_shift(std::int64_t sheet) const {
    return 61 - count_bits - exponents[sheet];
  }
};

struct ClearSweepSums {
  SweepSums sources;
  int items;

  Extent extent() const { return {items, sources.sheets, 1, sources.size}; }
};

struct SweepGradients : Sweep {
  SweepSums scattered;
  bool finds_exponents;  ///< In place of adding to the sums.

  Extent extent() const {
    return {items, channel_blocks(*this), 1, size, scattered.sums != nullptr};
  }
};

struct ConcludeSweepSums : ClearSweepSums {
  DataRows gradient;
  int channels;
};

using SweepStep = std::variant<PlaneSweep, ClearSweepSums, SweepGradients, ConcludeSweepSums>;

void run(const Cpu& cpu, DType dtype, const SweepStep& step);
void run(const Cuda& cuda, DType dtype, const SweepStep& step);

/// `scratch` holds the SweepSums.
template <class Backend>
void sweep_in_steps(const Backend& backend, const Sweep& sweep, Scratch scratch) {
  const auto run_step = [&](const SweepStep& step) { run(backend, sweep.dtype, step); };
  if (!sweep.is_backward()) return run_step(PlaneSweep{sweep});
  Arena arena(scratch.data);
  const SweepSums sums(arena, sweep);
  const ClearSweepSums all{sums, sweep.items};
  if (sweep.grad_sources) run_step(all);
  if (sweep.grad_sources && sweep.is_deterministic) run_step(SweepGradients{sweep, sums, true});
  run_step(SweepGradients{sweep, sums, false});
  if (sweep.grad_sources) run_step(ConcludeSweepSums{all, sweep.grad_sources, sweep.channels});
}

}  // namespace costvol::ops
