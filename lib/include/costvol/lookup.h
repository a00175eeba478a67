// Correlation lookup: what RAFT and RAFT-Stereo read from their all-pairs volume, computed without
// that volume. Memory is linear in the pixels, forward and backward.
//
// operands.h has the rules that all operators share.
#pragma once

#include <optional>

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For `a` of shape (N, C, H, W), `b` of shape (N, C, H2, W2), which is zero outside, and `coords`
/// of shape (N, 2, H, W), which holds (x, y) in the pixels of `b`:
///
///   out[n, (l, i, j), y, x] = scale * sum over c of
///       a[n, c, y, x] bilinear(b_l[n, c], coords[n, :, y, x] / 2^l + (i - radius.x, j - radius.y))
///
/// where b_l is `b` averaged over 2x2 pixels l times, without an odd last row or column.
/// `coords` is float32, or float64 for float64 data. NaN and huge coordinates lie outside.
struct LookupOptions {
  PerAxis radius = 4;
  int levels = 4;
  /// The 1-D form, for stereo: each pixel samples its own row of `b`, which is pooled along x
  /// alone. `radius.y` has no effect, and `coords` needs only its first channel.
  bool along_rows = false;
  /// By default 1 / sqrt(C).
  std::optional<double> scale;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, levels (2 radius.x + 1) (2 radius.y + 1), H, W), without the last factor along rows.
Dims lookup_shape(const Dims& a_shape, const LookupOptions& options = {});

void lookup(const Context& context, const ConstView& a, const ConstView& b, const ConstView& coords,
            const View& out, const LookupOptions& options = {});

/// The coordinates get no gradient, as in RAFT.
void lookup_backward(const Context& context, const ConstView& a, const ConstView& b,
                     const ConstView& coords, const ConstView& grad_out, const View& grad_a,
                     const View& grad_b, const LookupOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
