#include "kernels/common/lattice.h"

#include <utility>

namespace costvol {
namespace {

int ceiling_quotient(int dividend, int divisor) {
  return dividend > 0 ? divide_up(dividend, divisor) : dividend / divisor;
}

// The first index of phase 0 that reaches `element`, and the first phase that does so one earlier.
std::pair<int, int> first_to_reach(int element, Sampling sampling) {
  const int distance = element - sampling.start;
  const int index = ceiling_quotient(distance, sampling.pitch);
  return {index, ceiling_quotient(distance - (index - 1) * sampling.pitch, sampling.phase_shift)};
}

LatticeAxis sample(Sampling sampling, std::int64_t& origin, std::int64_t& stride, Span& span) {
  const auto [begin, earlier_begin] = first_to_reach(span.begin, sampling);
  const auto [end, earlier_end] = first_to_reach(span.end, sampling);
  const LatticeAxis axis{sampling.phase_shift * stride, earlier_begin, earlier_end};
  origin += sampling.start * stride;
  stride *= sampling.pitch;
  span = {begin, end};
  return axis;
}

}  // namespace

Lattice make_lattice(const ConstView& view, Sampling y, Sampling x) {
  Lattice lattice{as_slice(view), view.strides()[0], view.strides()[1], {}, {}};
  Slice& first = lattice.first;
  lattice.y = sample(y, first.origin, first.row_stride, first.rows);
  lattice.x = sample(x, first.origin, first.column_stride, first.columns);
  return lattice;
}

}  // namespace costvol
