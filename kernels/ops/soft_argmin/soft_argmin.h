// Soft-argmin. A pixel walks through its costs for the softmax, and backward once more. Resizing
// works from the small volume's cells: each makes the pixels that lie between it and its next
// neighbours, so all loads are along rows. Backward, a cell adds what its pixels owe to its four
// corners. The even and the odd rows of cells take turns, so none meet.
#pragma once

#include <limits>
#include <variant>

#include "kernels/common/lanewise.h"

namespace costvol::ops {

/// It is finite, so that a softmax may start with infinite costs.
template <class Real>
inline constexpr Real kLowestLogit = std::numeric_limits<Real>::lowest();

/// One axis, as PyTorch's `interpolate` has it: index i lies at (step i + start) / unit.
struct Resizing {
  Resizing(int from_size, int to_size, bool aligns_corners)
      : from(from_size),
        to(to_size),
        step(aligns_corners ? from - 1 : std::int64_t{2} * from),
        start(aligns_corners ? 0 : from - to),
        unit(aligns_corners ? larger(to - 1, 1) : std::int64_t{2} * to) {
    for (int cell = 0; cell < from; ++cell) most = larger(most, in(cell).length());
  }

  COSTVOL_HOST_DEVICE int first_in(int cell) const {
    if (cell == 0 || cell == from) return cell == 0 ? 0 : to;
    return static_cast<int>(smaller<std::int64_t>(divide_up(cell * unit - start, step), to));
  }
  COSTVOL_HOST_DEVICE Span in(int cell) const { return {first_in(cell), first_in(cell + 1)}; }
  /// For an index that is in no earlier cell. It needs no division.
  COSTVOL_HOST_DEVICE bool has(int cell, int index) const {
    return index < to && (cell == from - 1 || step * index + start < (cell + 1) * unit);
  }

  /// The weight of the next cell.
  template <class Real>
  COSTVOL_HOST_DEVICE Real fraction(int cell, int index) const {
    const std::int64_t beyond = cell == from - 1 ? 0 : step * index + start - cell * unit;
    return static_cast<Real>(larger<std::int64_t>(beyond, 0)) / static_cast<Real>(unit);
  }

  int from;
  int to;
  std::int64_t step;
  std::int64_t start;
  std::int64_t unit;
  int most = 0;  ///< Indices in a cell.
};

struct Argmin {
  DataRows cost;
  RealRows values;  ///< (n, d, y, x) at the full size, and maybe broadcast. Absent, they are d.
  DataRows out;     ///< Backward it holds its gradient.
  DataRows grad_cost;
  int items;
  Resizing depth;
  Resizing down;
  Resizing across;
  double sign;  ///< Turns a cost into a logit.

  Size size() const { return {across.from, down.from}; }
  Extent extent() const { return {items, 1, 1, size()}; }
};

/// Backward if it has `grad_cost`.
struct PlainArgmin : Argmin {};

struct ResizedArgmin : Argmin {
  Extent extent() const { return {items, down.most, across.most, size()}; }
};

struct ArgminSums : Argmin {
  RealRows sums;  ///< The costs' gradient, or for 16-bit types a wider stand-in.
};

struct ClearArgminSums : ArgminSums {};

struct ResizedArgminShares : ArgminSums {
  int parity;

  Extent extent() const { return {items, 1, 1, {across.from, (down.from + 1 - parity) / 2}}; }
};

struct NarrowArgminSums : ArgminSums {
  Extent extent() const { return {items, depth.from, 1, size()}; }
};

using ArgminStep = std::variant<PlainArgmin, ResizedArgmin, ClearArgminSums, ResizedArgminShares,
                                NarrowArgminSums>;

void run(const Cpu& cpu, DType dtype, const ArgminStep& step);
void run(const Cuda& cuda, DType dtype, const ArgminStep& step);

}  // namespace costvol::ops
