// Window partition and merge with a cyclic shift, as in Swin and GMFlow.
//
// operands.h has the rules that all operators share. Partition and merge only move bits, so they
// take any DType, and other elements may be viewed as one of the same size.
#pragma once

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// A map of `features` of shape (N, H, W, C) is padded with zeros at the bottom and right, to H'
/// and W', so that nH x nW whole windows cover it. It is then rolled by -shift, and cut:
///
///   windows[(n nH + v) nW + u, i, j, c] =
///       features[n, (v size.y + i + shift.y) mod H', (u size.x + j + shift.x) mod W', c]
struct WindowOptions {
  PerAxis size = 7;
  PerAxis shift = 0;  ///< Any number. Partition and merge take the same.

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N nH nW, size.y, size.x, C).
Dims window_partition_shape(const Dims& features_shape, const WindowOptions& options = {});

void window_partition(const Context& context, const ConstView& features, const View& windows,
                      const WindowOptions& options = {});

/// The inverse of partition; it drops the padding. Each of the two is the other's gradient.
void window_merge(const Context& context, const ConstView& windows, const View& features,
                  const WindowOptions& options = {});

/// (nH nW, size.y size.x, size.y size.x): a window, a query and a key.
Dims window_mask_shape(const Dims& features_shape, const WindowOptions& options = {});

/// What to add to the attention's logits: -100 where the key is padding or lies across the roll's
/// seam from the query, and 0 elsewhere. `mask` has any float type.
void window_mask(const Context& context, const Dims& features_shape, const View& mask,
                 const WindowOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
