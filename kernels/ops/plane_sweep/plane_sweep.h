// The plane sweep. A pixel projects itself once for a block of channels, and no warped view is
// stored. Projections are in double, as float would misplace a sample in a wide image by more than
// the tolerance. Backward, the reference gathers and the sources scatter.
#pragma once

#include <variant>

#include "costvol/plane_sweep.h"
#include "kernels/common/lanewise.h"

namespace costvol::ops {

inline constexpr int kSweepChannels = 8;

struct Sweep {
  DataRows reference;
  DataRows sources;
  RealRows projections;
  RealRows depths;  ///< (n, d, y, x), and maybe broadcast.
  DataRows out;     ///< Backward it holds its gradient.
  int items;
  int views;
  int channels;
  int planes;
  Size size;
  SweepReduction reduce;
  int groups;

  int blocks() const { return divide_up(channels, kSweepChannels); }
};

struct PlaneSweep : Sweep {
  Extent extent() const {
    return {items, reduce == SweepReduction::variance ? blocks() : groups, planes, size};
  }
};

/// The sources' gradient while it is summed: dense, with a sheet for each (n, view, channel).
struct SweepSums {
  using Fixed = unsigned long long;  // The type that atomicAdd takes.
  static constexpr int kNoExponent = -2000;
  static constexpr int kNotFinite = 2000;

  void* sums = nullptr;
  /// If they are given, the sums are whole numbers, which add up the same in any order. A sheet's
  /// terms are below 2 to this power.
  int* exponents = nullptr;
  int count_bits = 0;  ///< A sum has at most 2 to this power terms.
  int sheets = 0;      ///< Of an item.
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
  DataRows grad_reference;
  SweepSums grad_sources;
  bool finds_exponents;  ///< In place of adding to the sums.

  Extent extent() const { return {items, blocks(), 1, size, grad_sources.sums != nullptr}; }
};

struct ConcludeSweepSums : ClearSweepSums {
  DataRows gradient;
  int channels;
};

using SweepStep = std::variant<PlaneSweep, ClearSweepSums, SweepGradients, ConcludeSweepSums>;

void run(const Cpu& cpu, DType dtype, const SweepStep& step);
void run(const Cuda& cuda, DType dtype, const SweepStep& step);

}  // namespace costvol::ops
