// Sums each sheet of a volume over a window. One rule serves a correlation's kernel and stride, and
// their gradient. There are no running sums, so a NaN reaches only the windows that hold it.
#pragma once

#include "core/backend.h"
#include "kernels/common/lattice.h"

namespace costvol::ops {

/// Output i sums the inputs (first + i stride + k dilation) / divisor for k below `count`, of those
/// that are whole and inside.
struct BoxTaps {
  int count;
  int first;
  int stride;
  int dilation;
  int divisor;

  /// The input at `position`, which is before the division, or -1.
  COSTVOL_HOST_DEVICE int input_at(int position, int inputs) const {
    if (divisor > 1) position = position % divisor == 0 ? position / divisor : -1;
    return position >= 0 && position < inputs ? position : -1;
  }

  /// From outputs back to inputs. This one's divisor must be 1.
  BoxTaps transposed() const {
    return {count, -first - (count - 1) * dilation, 1, dilation, stride};
  }
};

/// Both lattices have one phase and start at index 0. Their types may differ, unless one is
/// float64.
struct BoxSumArgs {
  Parts parts;
  Lattice from;
  Lattice to;
  BoxTaps y;
  BoxTaps x;
  double scale;
};

/// The CPU works with fewer threads if it gets less, down to what a Cpu of one thread asks for.
std::int64_t box_sum_scratch_bytes(const Cpu& cpu, const BoxSumArgs& args);
inline std::int64_t box_sum_scratch_bytes(const Cuda& /*cuda*/, const BoxSumArgs& /*args*/) {
  return 0;
}

void box_sum(const Cpu& cpu, const BoxSumArgs& args, Scratch scratch);
void box_sum(const Cuda& cuda, const BoxSumArgs& args, Scratch scratch);

}  // namespace costvol::ops
