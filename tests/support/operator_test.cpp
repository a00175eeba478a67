#include "support/operator_test.h"

#include "core/element_type.h"
#include "core/message.h"

namespace costvol::test {
namespace {

std::string text(PerAxis value) { return concat(value.x, ",", value.y); }
std::string text(Comparison comparison) {
  return comparison == Comparison::multiply ? "multiply" : "subtract";
}

}  // namespace

Operator correlation_of(const Dims& shape, const CorrelationOptions& options) {
  return {concat("correlation ", text(options.comparison), " ", to_string(shape), " patch ",
                 text(options.patch), " first ", text(options.first), " step ", text(options.step),
                 " kernel ", text(options.kernel), " stride ", text(options.stride), " padding ",
                 text(options.padding), " dilation ", text(options.dilation), " groups ",
                 options.groups.value_or(0)),
          shape,
          shape,
          correlation_shape(shape, options),
          zeros({1, 1, 1, 1}),
          [=](auto& context, auto& a, auto& b, auto& /*coords*/, auto& out) {
            correlation(context, a, b, out, options);
          },
          [=](auto& context, auto& a, auto& b, auto& /*coords*/, auto&... gradients) {
            correlation_backward(context, a, b, gradients..., options);
          },
          [=](auto&... inputs) { return reference::correlation(inputs..., options); }};
}

Operator row_pairs_of(const Dims& a_shape, const Dims& b_shape, const RowPairsOptions& options) {
  return {concat("row_pairs ", text(options.comparison), " ", to_string(a_shape), " ",
                 to_string(b_shape)),
          a_shape,
          b_shape,
          row_pairs_shape(a_shape, b_shape),
          zeros({1, 1, 1, 1}),
          [=](auto& context, auto& a, auto& b, auto& /*coords*/, auto& out) {
            row_pairs(context, a, b, out, options);
          },
          [=](auto& context, auto& a, auto& b, auto& /*coords*/, auto&... gradients) {
            row_pairs_backward(context, a, b, gradients..., options);
          },
          [=](auto&... inputs) { return reference::row_pairs(inputs..., options); }};
}

Operator lookup_of(const Dims& a_shape, const Dims& b_shape, const Array& coords,
                   const LookupOptions& options) {
  return {concat("lookup ", to_string(a_shape), " ", to_string(b_shape), " radius ",
                 text(options.radius), " levels ", options.levels,
                 options.along_rows ? " along rows" : ""),
          a_shape,
          b_shape,
          lookup_shape(a_shape, options),
          coords,
          [=](auto&... arguments) { lookup(arguments..., options); },
          [=](auto&... arguments) { lookup_backward(arguments..., options); },
          [=](auto& a, auto& b, auto& grad_out) {
            return reference::lookup(a, b, coords, grad_out, options);
          }};
}

Array grid_coords(const Dims& a_shape, const Dims& b_shape, double noise, Random& random) {
  Array coords = zeros({a_shape[0], 2, a_shape[2], a_shape[3]});
  std::int64_t index = 0;
  for (double& value : values_of(coords)) {
    const Dims at = indices_of(index++, coords.shape());
    const int axis = at[1] == 0 ? 3 : 2;
    const double place =
        static_cast<double>(at[axis] * b_shape[axis]) / static_cast<double>(a_shape[axis]);
    value = static_cast<float>(place + random.real(-noise, noise));
  }
  return coords;
}

std::vector<Operator> each_operator(int channels) {
  const Dims shape{2, channels, 6, 16};
  Random random(channels);
  const Array coords = grid_coords(shape, shape, 2, random);
  std::vector<Operator> operators;
  for (const Comparison comparison : {Comparison::multiply, Comparison::subtract}) {
    CorrelationOptions options = sampler_correlation({.patch = {5, 3}});
    options.comparison = comparison;
    operators.push_back(correlation_of(shape, options));
    operators.push_back(correlation_of(shape, flownet_correlation({3, 2, 1, 2, 3, comparison})));
    operators.push_back(
        row_pairs_of({2, 2, 16, channels}, {2, 2, 24, channels}, {comparison, 0.5}));
  }
  operators.push_back(lookup_of(shape, shape, coords, {1, 2, false, {}}));
  operators.push_back(lookup_of(shape, shape, coords, {2, 2, true, {}}));
  return operators;
}

Inputs::Inputs(const Operator& op, DType type, int seed) : dtype(type) {
  Random random(seed);
  a = random.values(op.a_shape, dtype);
  b = random.values(op.b_shape, dtype);
  grad_out = random.values(op.out_shape, dtype);
}

Placed place_coords(const Context& context, const Operator& op, DType dtype, Layout layout) {
  return {context, op.coords, real_dtype_for(dtype), layout};
}

Results OperatorTest::run(const Operator& op, const Inputs& inputs,
                          const std::function<Layout()>& layout) const {
  int seed = static_cast<int>(element_count(op.out_shape) % 1000);
  const auto place = [&](const Array& values) {
    return Placed(context, values, inputs.dtype, layout(), ++seed);
  };
  const Placed a = place(inputs.a);
  const Placed b = place(inputs.b);
  const Placed coords = place_coords(context, op, inputs.dtype, layout());
  const Placed grad_out = place(inputs.grad_out);
  const Placed out = place(poisoned(op.out_shape));
  const Placed grad_a = place(poisoned(op.a_shape));
  const Placed grad_b = place(poisoned(op.b_shape));
  op.forward(context, a, b, coords, out);
  op.backward(context, a, b, coords, grad_out, grad_a, grad_b);
  return {out.values(), grad_a.values(), grad_b.values()};
}

void OperatorTest::expect_close(const Results& actual, const Results& expected, DType dtype) {
  EXPECT_TRUE(is_close(actual.out, expected.out, dtype)) << to_string(dtype);
  EXPECT_TRUE(is_close(actual.grad_a, expected.grad_a, dtype)) << to_string(dtype);
  EXPECT_TRUE(is_close(actual.grad_b, expected.grad_b, dtype)) << to_string(dtype);
}

void OperatorTest::expect_same(const Results& actual, const Results& expected) {
  EXPECT_TRUE(same_values(actual.out, expected.out));
  EXPECT_TRUE(same_values(actual.grad_a, expected.grad_a));
  EXPECT_TRUE(same_values(actual.grad_b, expected.grad_b));
}

void OperatorTest::expect_reference(const Operator& op, Layout layout) const {
  SCOPED_TRACE(concat(op.description, ", layout ", static_cast<int>(layout)));
  // Values that every type holds exactly, so that one reference serves them all.
  Inputs inputs(op, DType::bfloat16);
  for (const Array& input : {inputs.a, inputs.b, inputs.grad_out}) {
    for (double& value : values_of(input)) value = std::abs(value) < 0x1p-14 ? 0 : value;
  }
  const Results expected = op.reference(inputs.a, inputs.b, inputs.grad_out);
  for (const DType dtype : kFloatTypes) {
    inputs.dtype = dtype;
    expect_close(run(op, inputs, [=] { return layout; }), expected, dtype);
  }
}

void OperatorTest::expect_reference(const Operator& op, Random& random) const {
  SCOPED_TRACE(op.description);
  const Inputs inputs(op, kFloatTypes[random.between(0, 3)], random.between(0, 1000));
  const bool is_dense = random.one_in(3);
  const auto layout = [&] {
    return is_dense ? Layout::dense : static_cast<Layout>(random.between(0, 5));
  };
  expect_close(run(op, inputs, layout), op.reference(inputs.a, inputs.b, inputs.grad_out),
               inputs.dtype);
}

}  // namespace costvol::test
