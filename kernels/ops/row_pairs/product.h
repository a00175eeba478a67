// Matrix products in which the multiplication may be another operation: row all-pairs and its
// gradients. For each matrix of a batch,
//
//   out[i, j] = scale * sum over k of term(left[i, k], right[j, k], own[i, j])
#pragma once

#include "core/backend.h"
#include "kernels/common/slice.h"
#include "kernels/common/term.h"

namespace costvol::ops {

/// The layers and sheets of the slices count the matrices.
struct ProductArgs {
  Term term;
  double scale;
  Slice left;
  Slice right;
  Slice own;  ///< Only `signed_left` reads it.
  Slice out;
  int depth;
  /// A GPU may leave out the other sums. If given, it has the wanted columns for each `kWantedRows`
  /// rows of each matrix.
  const Span* wanted = nullptr;
  static constexpr int kWantedRows = 64;

  std::int64_t matrices() const { return std::int64_t{out.layers} * out.sheets; }
};

std::int64_t product_scratch_bytes(const Cpu& cpu, const ProductArgs& args);
std::int64_t product_scratch_bytes(const Cuda& cuda, const ProductArgs& args);

void product(const Cpu& cpu, const ProductArgs& args, Scratch scratch);
void product(const Cuda& cuda, const ProductArgs& given, Scratch scratch);

}  // namespace costvol::ops
