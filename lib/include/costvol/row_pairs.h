// Row all-pairs: compares each pixel of `a` with every pixel in the same row of `b`.
//
// operands.h has the rules that all operators share.
#pragma once

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For `a` of shape (N, H, W1, C) and `b` of shape (N, H, W2, C):
///
///   out[n, h, i, j] = scale * sum over c of compare(a[n, h, i, c], b[n, h, j, c])
///
/// Channels-first data needs no copy: view it with these axes and its own strides.
struct RowPairsOptions {
  Comparison comparison = Comparison::multiply;
  double scale = 1;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, H, W1, W2).
Dims row_pairs_shape(const Dims& a_shape, const Dims& b_shape);

void row_pairs(const Context& context, const ConstView& a, const ConstView& b, const View& out,
               const RowPairsOptions& options = {});

void row_pairs_backward(const Context& context, const ConstView& a, const ConstView& b,
                        const ConstView& grad_out, const View& grad_a, const View& grad_b,
                        const RowPairsOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
