#include "tests/ops/fixture.h"

#include "core/element_type.h"
#include "core/message.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

std::string text(PerAxis value) { return concat(value.x, ",", value.y); }
std::string text(Comparison comparison) {
  return comparison == Comparison::multiply ? "multiply" : "subtract";
}
std::string text(const SsimOptions& options) {
  return concat(" result ", static_cast<int>(options.result), " border ",
                static_cast<int>(options.border),
                options.window == SsimWindow::box ? " box " : " gaussian ", options.size);
}

}  // namespace

Operator correlation_of(const Dims& shape, const CorrelationOptions& options) {
  return {concat("correlation ", text(options.comparison), " ", to_string(shape), " patch ",
                 text(options.patch), " first ", text(options.first_displacement()), " step ",
                 text(options.step), " kernel ", text(options.kernel), " stride ",
                 text(options.stride), " padding ", text(options.padding), " dilation ",
                 text(options.dilation), " groups ", options.groups.value_or(0)),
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

Operator ssim_of(const Dims& shape, const SsimOptions& options) {
  return {concat("ssim ", to_string(shape), text(options)),
          shape,
          shape,
          ssim_shape(shape, options),
          zeros({1, 1, 1, 1}),
          [=](auto& context, auto& a, auto& b, auto& /*coords*/, auto& out) {
            ssim(context, a, b, out, options);
          },
          [=](auto& context, auto& a, auto& b, auto& /*coords*/, auto&... gradients) {
            ssim_backward(context, a, b, gradients..., options);
          },
          [=](auto&... inputs) { return reference::ssim(inputs..., options); },
          Operator::Kind::similarity};
}

Operator photometric_loss_of(const Dims& shape, const Array& mask,
                             const PhotometricOptions& options) {
  const auto if_masked = [=](const ConstView& placed) { return mask ? placed : ConstView(); };
  return {concat("photometric_loss ", to_string(shape), text(options.ssim), mask ? " masked" : ""),
          shape,
          shape,
          photometric_loss_shape(shape, options),
          mask ? mask : zeros({1, 1, 1, 1}),
          [=](auto& context, auto& a, auto& b, auto& placed, auto& out) {
            photometric_loss(context, a, b, if_masked(placed), out, options);
          },
          [=](auto& context, auto& a, auto& b, auto& placed, auto&... gradients) {
            photometric_loss_backward(context, a, b, if_masked(placed), gradients..., options);
          },
          [=](auto& a, auto& b, auto& grad_out) {
            return reference::photometric_loss(a, b, mask, grad_out, options);
          },
          Operator::Kind::similarity};
}

Operator warp_of(const Dims& image_shape, const Dims& field_shape, const WarpOptions& options) {
  return {concat("warp ", to_string(image_shape), " ", to_string(field_shape), " border ",
                 static_cast<int>(options.border), options.deterministic ? " deterministic" : ""),
          image_shape,
          field_shape,
          warp_shape(image_shape, field_shape),
          zeros({1, 1, 1, 1}),
          [=](auto& context, auto& image, auto& field, auto& /*coords*/, auto& out) {
            warp(context, image, field, out, {}, options);
          },
          [=](auto& context, auto& image, auto& field, auto& /*coords*/, auto&... gradients) {
            warp_backward(context, image, field, gradients..., options);
          },
          [=](auto&... inputs) { return reference::warp(inputs..., options.border); },
          Operator::Kind::warp};
}

DType Operator::b_type(DType dtype) const {
  return kind == Kind::warp ? real_dtype_for(dtype) : dtype;
}

Array random_mask(const Dims& shape, SsimOptions options, Random& random) {
  options.result = SsimResult::map;
  Array mask = zeros(photometric_loss_shape(shape, {options}));
  for (double& weight : values_of(mask)) weight = random.between(0, 4) / 4.0;
  return mask;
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
    CorrelationOptions options = sampler_correlation({.patch_size = {5, 3}});
    options.comparison = comparison;
    operators.push_back(correlation_of(shape, options));
    operators.push_back(correlation_of(shape, flownet_correlation({3, 2, 1, 2, 3, comparison})));
    operators.push_back(
        row_pairs_of({2, 2, 16, channels}, {2, 2, 24, channels}, {comparison, 0.5}));
  }
  operators.push_back(lookup_of(shape, shape, coords, {1, 2, false, {}}));
  operators.push_back(lookup_of(shape, shape, coords, {2, 2, true, {}}));
  operators.push_back(ssim_of(shape, {.size = 5}));
  operators.push_back(
      ssim_of(shape, {SsimResult::image_means, SsimBorder::valid, SsimWindow::box, 3, 0, 8}));
  operators.push_back(
      photometric_loss_of(shape, {}, {{SsimResult::map, SsimBorder::reflect, SsimWindow::box, 3}}));
  operators.push_back(
      photometric_loss_of(shape, random_mask(shape, {}, random), {{SsimResult::image_means}}));
  operators.push_back(warp_of(shape, {2, 2, 6, 16}, {WarpBorder::zero, true}));
  operators.push_back(warp_of(shape, {2, 1, 6, 16}, {WarpBorder::edge, true}));
  return operators;
}

Inputs::Inputs(const Operator& op, DType type, int seed) : dtype(type) {
  Random random(seed);
  a = random.values(op.a_shape, dtype);
  b = random.values(op.b_shape, dtype);
  grad_out = random.values(op.out_shape, dtype);
  if (op.kind != Operator::Kind::similarity) return;
  for (std::size_t i = 0; i < values_of(a).size(); ++i) {
    values_of(a)[i] = std::abs(values_of(a)[i]);
    values_of(b)[i] = i % 4 == 0 ? std::abs(values_of(b)[i]) : values_of(a)[i];
  }
  // A mean spreads its gradient so thinly that float16 would lose it.
  for (double& value : values_of(grad_out)) value *= op.out_shape.rank() == 1 ? 1024 : 1;
}

Placed place_coords(const Context& context, const Operator& op, DType dtype, Layout layout) {
  return {context, op.coords, op.kind == Operator::Kind::similarity ? dtype : real_dtype_for(dtype),
          layout};
}

Results OperatorTest::run(const Operator& op, const Inputs& inputs,
                          const std::function<Layout()>& layout) const {
  int seed = static_cast<int>(element_count(op.out_shape) % 1000);
  const auto place = [&](const Array& values, DType dtype) {
    return Placed(context, values, dtype, layout(), ++seed);
  };
  const Placed a = place(inputs.a, inputs.dtype);
  const Placed b = place(inputs.b, op.b_type(inputs.dtype));
  const Placed coords = place_coords(context, op, inputs.dtype, layout());
  const Placed grad_out = place(inputs.grad_out, inputs.dtype);
  const Placed out = place(poisoned(op.out_shape), inputs.dtype);
  const Placed grad_a = place(poisoned(op.a_shape), inputs.dtype);
  const Placed grad_b = place(poisoned(op.b_shape), op.b_type(inputs.dtype));
  op.forward(context, a, b, coords, out);
  op.backward(context, a, b, coords, grad_out, grad_a, grad_b);
  return {out.values(), grad_a.values(), grad_b.values()};
}

void OperatorTest::expect_close(const Results& actual, const Results& expected, DType dtype) {
  EXPECT_TRUE(is_close(actual.out, expected.out, dtype, expected.out_slack)) << to_string(dtype);
  EXPECT_TRUE(is_close(actual.grad_a, expected.grad_a, dtype, expected.gradient_slack))
      << to_string(dtype);
  EXPECT_TRUE(is_close(actual.grad_b, expected.grad_b, dtype, expected.gradient_slack))
      << to_string(dtype);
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
  const Inputs inputs(op, kFloatTypes[random.between(0, 3)], random.between(0, 1000));
  expect_reference(op, inputs, random);
}

void OperatorTest::expect_reference(const Operator& op, const Inputs& inputs,
                                    Random& random) const {
  SCOPED_TRACE(op.description);
  const bool is_dense = random.one_in(3);
  const auto layout = [&] {
    return is_dense ? Layout::dense : static_cast<Layout>(random.between(0, 5));
  };
  expect_close(run(op, inputs, layout), op.reference(inputs.a, inputs.b, inputs.grad_out),
               inputs.dtype);
}

int OperatorTest::check_golden(
    const std::string& prefix,
    const std::function<Operator(const std::filesystem::path&)>& make) const {
  const std::filesystem::path root = tests_folder() / "ops/golden";
  for (int count = 0;; ++count) {
    const auto folder = root / (prefix + std::to_string(count));
    if (!std::filesystem::exists(folder)) return count;
    SCOPED_TRACE(folder);
    const Operator op = make(folder);
    Inputs inputs(op, DType::float32);
    inputs.a = read_npy(folder / "a.npy");
    inputs.b = read_npy(folder / "b.npy");
    inputs.grad_out = read_npy(folder / "grad_out.npy");
    const Results exact = op.reference(inputs.a, inputs.b, inputs.grad_out);
    const Results peer{read_npy(folder / "out.npy"), read_npy(folder / "grad_a.npy"),
                       read_npy(folder / "grad_b.npy"), exact.out_slack, exact.gradient_slack};
    expect_close(run(op, inputs), peer, DType::float32);
    expect_close(exact, peer, DType::float32);
  }
}

}  // namespace costvol::test
