// Matrix products in which the multiplication may be another operation: row all-pairs and its
// gradients. For each matrix of a batch,
//
//   out[i, j] = scale * sum over k of term(left[i, k], right[j, k], own[i, j])
#pragma once

#include "core/backend.h"
#include "kernels/slice.h"

namespace costvol::kernels {

enum class Term {
  product,      ///< left right
  distance,     ///< |left - right|
  signed_left,  ///< left sign(own - right)
};

/// The layers and planes of the slices count the matrices.
struct ProductArgs {
  Term term;
  double scale;
  Slice left;
  Slice right;
  Slice own;  ///< Only `signed_left` reads it.
  Slice out;
  int depth;

  std::int64_t matrices() const { return std::int64_t{out.layers} * out.planes; }
};

COSTVOL_HOST_DEVICE inline Slice transposed(Slice slice) {
  const Slice before = slice;
  slice.rows = before.columns;
  slice.columns = before.rows;
  slice.row_stride = before.column_stride;
  slice.column_stride = before.row_stride;
  return slice;
}

/// The first matrix, with its rows as planes.
COSTVOL_HOST_DEVICE inline Slice rows_as_planes(Slice matrix) {
  matrix.layers = 1;
  matrix.planes = matrix.rows.end;
  matrix.plane_stride = matrix.row_stride;
  matrix.rows = {0, 1};
  return matrix;
}

std::int64_t product_scratch_bytes(const Cpu& cpu, const ProductArgs& args);
std::int64_t product_scratch_bytes(const Cuda& cuda, const ProductArgs& args);

void product(const Cpu& cpu, const ProductArgs& args, Scratch scratch);
void product(const Cuda& cuda, const ProductArgs& given, Scratch scratch);

}  // namespace costvol::kernels
