// Operators whose work at a pixel is written once, for the "lanes" of either back end: a run of a
// row's pixels on the CPU (cpu/lanewise-inl.h), and one thread on a GPU (cuda/lanewise.cuh).
//
// Such an operator is a few steps. Each is a struct with an `extent()`, and has a function
// `compute(step, lanes)`. Lanes are neighbours along x, so a GPU's accesses coalesce. Where a GPU
// needs another split of the work, the step has a kernel of its own there.
#pragma once

#include <cstdint>

#include "core/backend.h"
#include "kernels/common/slice.h"

namespace costvol::ops {

/// It reads as zero outside `columns`, and is not written there. Its elements have the type of the
/// operator's data, or with `kIsReal` the type that those are summed in.
template <bool kIsReal>
struct Row {
  void* data;
  std::int64_t offset;
  std::int64_t stride;
  Span columns;

  COSTVOL_HOST_DEVICE Row within(Span others) const {
    return {data, offset, stride, columns.within(others)};
  }
  COSTVOL_HOST_DEVICE Row only_if(bool exists) const { return within(exists ? columns : Span{}); }
  COSTVOL_HOST_DEVICE std::int64_t operator[](std::int64_t x) const { return offset + x * stride; }
};

/// A tensor whose last axis runs along its rows. Null data means that it is absent.
template <bool kIsReal>
struct Rows {
  Rows() = default;
  explicit Rows(const ConstView& view) : data(const_cast<void*>(view.data())) {
    if (!view) return;
    for (int axis = 0; axis + 1 < view.rank(); ++axis) strides[axis] = view.strides()[axis];
    column_stride = view.strides()[view.rank() - 1];
    columns = static_cast<int>(view.shape()[view.rank() - 1]);
  }

  COSTVOL_HOST_DEVICE explicit operator bool() const { return data != nullptr; }
  COSTVOL_HOST_DEVICE Row<kIsReal> operator()(int a, int b = 0, int c = 0, int d = 0,
                                              int e = 0) const {
    return {data,
            a * strides[0] + b * strides[1] + c * strides[2] + d * strides[3] + e * strides[4],
            column_stride,
            {0, columns}};
  }

  void* data = nullptr;
  std::int64_t strides[Dims::kMaxRank - 1] = {};
  std::int64_t column_stride = 0;
  int columns = 0;
};

using DataRows = Rows<false>;
using RealRows = Rows<true>;

/// Dense temporary memory, for data of type `dtype`.
inline RealRows take_rows(Arena& arena, DType dtype, const Dims& shape) {
  const DType real = real_dtype_for(dtype);
  RealRows rows(ConstView(&arena, real, shape, dense_strides(shape)));
  rows.data = arena.take(real, element_count(shape));
  return rows;
}

/// A step runs for each pixel of each (item, outer, inner), in any order.
struct Extent {
  int items;
  int outer;
  int inner;
  Size size;
  /// Its pixels add to each other's memory. On the CPU, one thread then does all of an (item,
  /// outer).
  bool scatters = false;
};

struct Position {
  int item;
  int outer;
  int inner;
  int y;
};

/// Of a view whose last axes are height and width.
inline Size size_of_maps(const ConstView& view) {
  return {static_cast<int>(view.shape()[view.rank() - 1]),
          static_cast<int>(view.shape()[view.rank() - 2])};
}

}  // namespace costvol::ops
