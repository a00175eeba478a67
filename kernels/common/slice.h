// The part of a tensor that one piece of work sees.
#pragma once

#include <cstdint>

#include "core/element_type.h"
#include "kernels/common/raster.h"

namespace costvol {

/// The indices from `begin` up to, and without, `end`. It is empty if `end` is not above `begin`.
struct Span {
  int begin = 0;
  int end = 0;

  COSTVOL_HOST_DEVICE int length() const { return larger(end - begin, 0); }
  COSTVOL_HOST_DEVICE bool contains(int i) const { return i >= begin && i < end; }
  COSTVOL_HOST_DEVICE Span within(Span other) const {
    return {larger(begin, other.begin), smaller(end, other.end)};
  }
  /// The same indices, counted from `origin`.
  COSTVOL_HOST_DEVICE Span from(int origin) const { return {begin - origin, end - origin}; }
};

/// Layers of sheets, where a sheet is rows of columns. Features have one layer, and a sheet per
/// channel; a volume has a layer per vertical displacement and a sheet per horizontal one.
///
/// Outside `rows` and `columns` it reads as zero and is not written, so the element at index zero
/// need not exist. Offsets and strides count elements.
struct Slice {
  void* data = nullptr;
  DType dtype = DType::float32;
  int element_bytes = 0;
  std::int64_t origin = 0;
  std::int64_t layer_stride = 0;
  std::int64_t sheet_stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  int layers = 1;
  int sheets = 1;
  Span rows;
  Span columns;

  COSTVOL_HOST_DEVICE std::int64_t offset(int layer, int sheet, int y, int x) const {
    return origin + layer * layer_stride + sheet * sheet_stride + y * row_stride +
           x * column_stride;
  }

  template <class T>
  COSTVOL_HOST_DEVICE T* at(int layer, int sheet, int y, int x) const {
    return static_cast<T*>(data) + offset(layer, sheet, y, x);
  }

  /// The same elements, counted from the one given.
  COSTVOL_HOST_DEVICE Slice from(int layer, int sheet, int y, int x) const {
    Slice part = *this;
    part.origin = offset(layer, sheet, y, x);
    part.layers = layers - layer;
    part.sheets = sheets - sheet;
    part.rows = rows.from(y);
    part.columns = columns.from(x);
    return part;
  }
};

COSTVOL_HOST_DEVICE inline Slice transposed(Slice slice) {
  const Slice before = slice;
  slice.rows = before.columns;
  slice.columns = before.rows;
  slice.row_stride = before.column_stride;
  slice.column_stride = before.row_stride;
  return slice;
}

/// The first sheet, with its rows as sheets.
COSTVOL_HOST_DEVICE inline Slice rows_as_sheets(Slice matrix) {
  matrix.layers = 1;
  matrix.sheets = matrix.rows.end;
  matrix.sheet_stride = matrix.row_stride;
  matrix.rows = {0, 1};
  return matrix;
}

/// A view's last four axes, at index 0 of any others; missing ones have size 1. Sizes must fit an
/// int.
inline Slice as_slice(const ConstView& view) {
  const int first = view.rank() - 4;
  const auto size = [&](int axis) {
    return first + axis < 0 ? 1 : static_cast<int>(view.shape()[first + axis]);
  };
  const auto stride = [&](int axis) { return first + axis < 0 ? 0 : view.strides()[first + axis]; };
  return {const_cast<void*>(view.data()),
          view.dtype(),
          static_cast<int>(size_of(view.dtype())),
          0,
          stride(0),
          stride(1),
          stride(2),
          stride(3),
          size(0),
          size(1),
          {0, size(2)},
          {0, size(3)}};
}

}  // namespace costvol
