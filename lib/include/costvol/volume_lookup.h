// The volume lookup of IGEV and RAFT-Stereo: a few costs around each pixel's estimate.
//
// operands.h has the rules that all operators share.
#pragma once

#include "costvol/context.h"
#include "costvol/operands.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For a `volume` of shape (N, C, D, H, W), and a `position` (N, 1, H, W) along D:
///
///   out[n, (l C + c) (2 radius + 1) + i, y, x] =
///       linear(level_l[n, c, :, y, x], position / 2^l + i - radius)
///
/// Level l is the volume averaged l times in pairs along D, without an odd last one, and is zero
/// outside. `position` is float32, or float64 for float64 data, and gets no gradient. NaN and huge
/// positions lie outside.
struct VolumeLookupOptions {
  int levels = 2;
  int radius = 4;
  /// Backward, adds to `grad_volume` instead of overwriting it, so that many lookups share one.
  bool accumulate = false;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// (N, levels C (2 radius + 1), H, W).
Dims volume_lookup_shape(const Dims& volume_shape, const VolumeLookupOptions& options = {});

void volume_lookup(const Context& context, const ConstView& volume, const ConstView& position,
                   const View& out, const VolumeLookupOptions& options = {});

void volume_lookup_backward(const Context& context, const ConstView& volume,
                            const ConstView& position, const ConstView& grad_out,
                            const View& grad_volume, const VolumeLookupOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
