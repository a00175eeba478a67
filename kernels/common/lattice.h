// A tensor, seen as many small images in which neighbouring displacements are neighbouring pixels.
//
// With a displacement step of 2, even columns of `a` only ever meet every second column of `b`, and
// odd ones the others. So an axis splits into phases, and within a phase the step is 1. Strides,
// padding and the first displacement also disappear into the choice of lattice.
#pragma once

#include <cstdint>

#include "kernels/common/slice.h"

namespace costvol {

/// One image of a lattice.
struct Part {
  int batch;
  int group;
  int phase_y;
  int phase_x;
};

struct Parts {
  int batches;
  int groups;
  Size phases;

  std::int64_t count() const { return std::int64_t{batches} * groups * phases.area(); }

  /// Phases come first, as they share memory.
  COSTVOL_HOST_DEVICE Part operator[](int index) const {
    const int row = index / phases.width;
    const int image = row / phases.height;
    return {image / groups, image % groups, row % phases.height, index % phases.width};
  }
};

struct LatticeAxis {
  std::int64_t phase_stride = 0;
  /// From these phases on, the first and the last index inside the tensor are one lower than in
  /// phase 0.
  int earlier_begin = INT32_MAX;
  int earlier_end = INT32_MAX;

  COSTVOL_HOST_DEVICE Span inside(Span in_phase_zero, int phase) const {
    return {in_phase_zero.begin - (phase >= earlier_begin ? 1 : 0),
            in_phase_zero.end - (phase >= earlier_end ? 1 : 0)};
  }
};

struct Lattice {
  Slice first;  ///< Part zero. Null data means an output that is not wanted.
  std::int64_t batch_stride = 0;
  std::int64_t group_stride = 0;
  LatticeAxis y;
  LatticeAxis x;

  COSTVOL_HOST_DEVICE Slice operator[](const Part& part) const {
    Slice slice = first;
    slice.origin += part.batch * batch_stride + part.group * group_stride +
                    part.phase_y * y.phase_stride + part.phase_x * x.phase_stride;
    slice.rows = y.inside(first.rows, part.phase_y);
    slice.columns = x.inside(first.columns, part.phase_x);
    return slice;
  }

  /// The rows and columns that any part has.
  Span all_rows(const Parts& parts) const {
    return {y.inside(first.rows, parts.phases.height - 1).begin, first.rows.end};
  }
  Span all_columns(const Parts& parts) const {
    return {x.inside(first.columns, parts.phases.width - 1).begin, first.columns.end};
  }

  /// The same elements, counted from row `row` and column `column`.
  Lattice from(int row, int column) const {
    Lattice moved = *this;
    moved.first = first.from(0, 0, row, column);
    return moved;
  }
};

/// Index i of a phase stands for element `start + phase * phase_shift + i * pitch` of an axis.
/// All phases must lie within one pitch.
struct Sampling {
  int start;
  int phase_shift;
  int pitch;
};

/// `view` is (batch, group, layer, sheet, row, column).
Lattice make_lattice(const ConstView& view, Sampling y, Sampling x);

}  // namespace costvol
