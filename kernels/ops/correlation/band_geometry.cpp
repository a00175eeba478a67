#include "kernels/ops/correlation/band.h"

namespace costvol::ops {

Lattice mirrored(Lattice volume, bool layers, bool sheets) {
  Slice& first = volume.first;
  first.origin = first.offset(layers ? first.layers - 1 : 0, sheets ? first.sheets - 1 : 0, 0, 0);
  if (layers) first.layer_stride = -first.layer_stride;
  if (sheets) first.sheet_stride = -first.sheet_stride;
  return volume;
}

BandGradients band_gradients(const BandBackwardArgs& args) {
  const BandArgs& forward = args.forward;
  BandGradients gradients;
  const auto add = [&](const Lattice& own, const Lattice& source, const Lattice& weights,
                       const Lattice& target, int skew) {
    const Span rows = target.all_rows(forward.parts);
    const Span columns = target.all_columns(forward.parts);
    if (target.first.data == nullptr || rows.length() == 0 || columns.length() == 0) return;
    const auto rebased = [&](const Lattice& any) { return any.from(rows.begin, columns.begin); };
    gradients.sides[gradients.count++] = {rebased(own), rebased(source), rebased(weights),
                                          rebased(target), skew};
    gradients.size = {larger(gradients.size.width, columns.length()),
                      larger(gradients.size.height, rows.length())};
  };
  const int up = 1 - forward.patch().height;
  const int left = 1 - forward.patch().width;
  add(forward.a, forward.b, forward.volume, args.grad_a, 0);
  add(forward.b, forward.a.from(up, left), mirrored(forward.volume, true, true).from(up, left),
      args.grad_b, 1);
  return gradients;
}

}  // namespace costvol::ops
