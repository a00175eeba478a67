// The core of local correlation. In each part of the lattices,
//
//   volume[p, q, y, x] = scale * sum over c of compare(a[c, y, x], b[c, y + p, x + q])
//
// For one row of each, that is a band of the matrix of all their pairs of pixels.
#pragma once

#include "core/backend.h"
#include "costvol/operands.h"
#include "kernels/common/lattice.h"

namespace costvol::ops {

struct BandArgs {
  Comparison comparison;
  double scale;
  Parts parts;
  Lattice a;
  Lattice b;
  /// It starts at index 0. Forward it is written, and may also be float32 for 16-bit features.
  /// Backward it holds the volume's gradient.
  Lattice volume;

  COSTVOL_HOST_DEVICE int channels() const { return a.first.sheets; }
  COSTVOL_HOST_DEVICE Size patch() const { return {volume.first.sheets, volume.first.layers}; }
  /// Of the largest part.
  COSTVOL_HOST_DEVICE Size size() const {
    return {volume.first.columns.end, volume.first.rows.end};
  }
};

/// The CPU works with fewer threads if it gets less, down to what a Cpu of one thread asks for.
std::int64_t band_scratch_bytes(const Cpu& cpu, const BandArgs& args);
std::int64_t band_scratch_bytes(const Cuda& cuda, const BandArgs& args);

void band(const Cpu& cpu, const BandArgs& args, Scratch scratch);
void band(const Cuda& cuda, const BandArgs& args, Scratch scratch);

struct BandBackwardArgs {
  BandArgs forward;
  /// Sampled as `a` and `b` are.
  Lattice grad_a;
  Lattice grad_b;
};

std::int64_t band_backward_scratch_bytes(const Cpu& cpu, const BandBackwardArgs& args);
std::int64_t band_backward_scratch_bytes(const Cuda& cuda, const BandBackwardArgs& args);

void band_backward(const Cpu& cpu, const BandBackwardArgs& args, Scratch scratch);
void band_backward(const Cuda& cuda, const BandBackwardArgs& args, Scratch scratch);

/// Both gradients are one gather, where the patch is mirrored for that of `b`:
///
///   target[c, y, x] = scale * sum over p, q of
///       weights[p, q, y + skew p, x + skew q] * slope(own[c, y, x], source[c, y + p, x + q])
///
/// The slope is the source's value for a product, and the sign of own - source for a difference.
struct BandGradient {
  Lattice own;
  Lattice source;
  Lattice weights;
  Lattice target;
  int skew;  ///< 0 for the gradient of `a`, and 1 for that of `b`.

  /// The weights that each target row gives source row `source_y`, as one layer. Columns are not
  /// yet skewed. Only the rows that are `meeting` it may be read.
  COSTVOL_HOST_DEVICE Slice weights_facing(const Part& part, int source_y) const {
    Slice facing = weights[part];
    facing.origin += source_y * facing_step();
    facing.row_stride = (1 - skew) * facing.row_stride - facing.layer_stride;
    facing.layers = 1;
    if (skew != 0) facing.rows = {0, INT32_MAX};
    return facing;
  }
  /// From the weights for one source row to those for the next.
  COSTVOL_HOST_DEVICE std::int64_t facing_step() const {
    return weights.first.layer_stride + skew * weights.first.row_stride;
  }
  /// The target rows whose patch has source row `source_y`.
  COSTVOL_HOST_DEVICE Span meeting(int source_y) const {
    return {source_y - weights.first.layers + 1, source_y + 1};
  }

  /// The source rows that add anything to `target_rows`.
  COSTVOL_HOST_DEVICE Span source_rows(const Part& part, Span target_rows,
                                       Comparison comparison) const {
    Span reached{target_rows.begin, target_rows.end + weights.first.layers - 1};
    if (skew != 0) reached = reached.within(weights[part].rows);
    return comparison == Comparison::multiply ? reached.within(source[part].rows) : reached;
  }
};

/// Those that are wanted and not empty.
struct BandGradients {
  BandGradient sides[2];
  int count = 0;
  Size size;  ///< No part of a target lies outside.

  const BandGradient* begin() const { return sides; }
  const BandGradient* end() const { return sides + count; }
};

BandGradients band_gradients(const BandBackwardArgs& args);

/// The same volume with its layers in the opposite order, or its sheets, or both.
Lattice mirrored(Lattice volume, bool layers, bool sheets);

}  // namespace costvol::ops
