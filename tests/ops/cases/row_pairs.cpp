#include "tests/ops/cases/row_pairs.h"

#include "tests/ops/cases/list.h"
#include "tests/ops/reference_volumes.h"

namespace costvol::test {
namespace {

std::vector<Operator> small_row_pairs(const Dims& shape) {
  const Dims a_shape{shape[0], 2, 16, shape[1]};
  const Dims b_shape{shape[0], 2, 24, shape[1]};
  return {row_pairs_of(a_shape, b_shape, {Comparison::multiply, 0.5}),
          row_pairs_of(a_shape, b_shape, {Comparison::subtract, 0.5})};
}

Operator bulky_row_pairs() { return row_pairs_of({1, 8, 256, 1}, {1, 8, 256, 1}, {}); }

// Of (N, H, W, C).
Dims channels_first_strides(const Dims& shape) {
  return {shape[1] * shape[2] * shape[3], shape[2], 1, shape[1] * shape[2]};
}

std::vector<TimedCase> timed_row_pairs() {
  std::vector<TimedCase> cases;
  const auto add = [&](const char* name, const Dims& shape, Comparison comparison,
                       StridesFor strides = dense_strides) {
    add_both_passes(cases, name, row_pairs_of(shape, shape, {comparison}),
                    {static_cast<double>(element_count(shape) * shape[2]), comparison}, strides);
  };
  add("row_difference", {2, 96, 312, 64}, Comparison::subtract);
  add("row_product", {2, 96, 312, 256}, Comparison::multiply);
  // Neighbours of those, which show that no shape is special.
  add("row_difference_odd", {2, 96, 311, 96}, Comparison::subtract);
  add("row_product_odd", {2, 96, 311, 256}, Comparison::multiply);
  add("row_product_channels_first", {2, 96, 312, 256}, Comparison::multiply,
      channels_first_strides);
  return cases;
}

}  // namespace

Operator row_pairs_of(const Dims& a_shape, const Dims& b_shape, const RowPairsOptions& options) {
  return {
      concat("row_pairs ", text_of(options.comparison), " ", to_string(a_shape), " ",
             to_string(b_shape)),
      {{"a", a_shape}, {"b", b_shape}},
      row_pairs_shape(a_shape, b_shape),
      [=](auto& context, auto& in, auto& out) { row_pairs(context, in[0], in[1], out, options); },
      [=](auto& context, auto& in, auto& grad_out, auto& grad) {
        row_pairs_backward(context, in[0], in[1], grad_out, grad[0], grad[1], options);
      },
      [=](auto& in, auto& grad_out) {
        return reference::row_pairs(in[0], in[1], grad_out, options);
      }};
}

// It has no thin cases, as its result grows with the square of the width.
OperatorEntry row_pairs_entry() {
  return {.small_cases = small_row_pairs,
          .bulky_case = bulky_row_pairs,
          .timed_cases = timed_row_pairs};
}

}  // namespace costvol::test
