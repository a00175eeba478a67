#include "tests/ops/fixture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/message.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

// Makes an image of random values, of which three in four are those of `like` if it has the shape.
void turn_into_image(const Array& values, const Array& like) {
  const bool is_alike = values.shape() == like.shape();
  for (std::size_t i = 0; double& value : values_of(values)) {
    value = std::abs(is_alike && i % 4 != 0 ? values_of(like)[i] : value);
    ++i;
  }
}

int layout_seed(const Operator& op) { return static_cast<int>(element_count(op.out_shape) % 1000); }

template <class Compare>
void expect_each_gradient(const Results& actual, const Results& expected, const Compare& compare) {
  for (std::size_t i = 0; i < std::max(actual.gradients.size(), expected.gradients.size()); ++i) {
    const auto gradient_in = [&](const Results& results) {
      return i < results.gradients.size() ? results.gradients[i] : Array();
    };
    if (!gradient_in(actual) && !gradient_in(expected)) continue;
    EXPECT_TRUE(compare(gradient_in(actual), gradient_in(expected))) << "gradient " << i;
  }
}

}  // namespace

Inputs::Inputs(const Operator& op, DType type, int seed) : dtype(type) {
  Random random(seed);
  for (const OperatorInput& input : op.inputs) {
    if (input.make_values) {
      // A copy, as tests change their inputs.
      values.push_back(copy_to(Context::cpu(1), input.make_values(), Device::cpu()));
      continue;
    }
    values.push_back(random.values(input.shape, dtype));
    if (input.content == OperatorInput::Content::image)
      turn_into_image(values.back(), values.front());
  }
  grad_out = random.values(op.out_shape, dtype);
  // A mean spreads its gradient so thinly that float16 would lose it.
  for (double& value : values_of(grad_out)) value *= op.out_shape.rank() == 1 ? 1024 : 1;
}

PlacedCall::PlacedCall(Context context, Operator op, const Inputs& values,
                       const ChooseLayout& layout)
    : context_(std::move(context)),
      op_(std::move(op)),
      out_(context_, poisoned(op_.out_shape), values.dtype, layout(), layout_seed(op_)) {
  int seed = layout_seed(op_);
  const auto place = [&](const Array& array, DType dtype) {
    return Placed(context_, array, dtype, layout(), ++seed);
  };
  for (std::size_t i = 0; i < op_.inputs.size(); ++i) {
    const DType dtype = op_.inputs[i].type_for(values.dtype);
    inputs.push_back(given_.emplace_back(place(values[i], dtype)));
    if (op_.inputs[i].has_gradient)
      gradients_.emplace(i, place(poisoned(op_.inputs[i].shape), dtype));
  }
  grad_out = given_.emplace_back(place(values.grad_out, values.dtype));
}

void PlacedCall::forward() const { op_.forward(context_, inputs, out_); }

void PlacedCall::backward() const {
  GradientViews all(inputs.size());
  for (const auto& [input, gradient] : gradients_) all[input] = gradient;
  if (!gradients_.empty()) op_.backward(context_, inputs, grad_out, all);
}

void PlacedCall::backward_to(std::size_t input) const {
  op_.backward(context_, inputs, grad_out, only_gradient(op_, input, gradients_.at(input)));
}

Results PlacedCall::results() const {
  Results results{out_.values(), std::vector<Array>(inputs.size())};
  for (const auto& [input, gradient] : gradients_) results.gradients[input] = gradient.values();
  return results;
}

GradientViews only_gradient(const Operator& op, std::size_t input, const View& gradient) {
  GradientViews gradients(op.inputs.size());
  gradients[input] = gradient;
  return gradients;
}

void expect_close(const Results& actual, const Results& expected, DType dtype) {
  SCOPED_TRACE(to_string(dtype));
  EXPECT_TRUE(is_close(actual.out, expected.out, dtype, expected.out_slack));
  expect_each_gradient(actual, expected, [&](const Array& found, const Array& wanted) {
    return is_close(found, wanted, dtype, expected.gradient_slack);
  });
}

void expect_same(const Results& actual, const Results& expected) {
  EXPECT_TRUE(same_values(actual.out, expected.out));
  expect_each_gradient(actual, expected, same_values);
}

Results OperatorTest::run(const Operator& op, const Inputs& inputs,
                          const ChooseLayout& layout) const {
  const PlacedCall call(context, op, inputs, layout);
  call.forward();
  call.backward();
  return call.results();
}

void OperatorTest::expect_reference(const Operator& op, Layout layout) const {
  SCOPED_TRACE(concat(op.description, ", layout ", static_cast<int>(layout)));
  // Values that every type holds exactly, so that one reference serves them all.
  Inputs inputs(op, DType::bfloat16);
  const auto flush_tiny = [](const Array& array) {
    for (double& value : values_of(array)) value = std::abs(value) < 0x1p-14 ? 0 : value;
  };
  std::ranges::for_each(inputs.values, flush_tiny);
  flush_tiny(inputs.grad_out);
  const Results expected = op.reference(inputs.values, inputs.grad_out);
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
  // A fixed number of draws, so that a test's later cases do not depend on how many views this has.
  std::array<Layout, 7> layouts{};
  for (Layout& layout : layouts) {
    layout = is_dense ? Layout::dense : static_cast<Layout>(random.between(0, 5));
  }
  std::size_t views = 0;
  const auto layout = [&] { return layouts[views++ % layouts.size()]; };
  expect_close(run(op, inputs, layout), op.reference(inputs.values, inputs.grad_out), inputs.dtype);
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
    inputs[0] = read_npy(folder / "a.npy");
    inputs[1] = read_npy(folder / "b.npy");
    inputs.grad_out = read_npy(folder / "grad_out.npy");
    const Results exact = op.reference(inputs.values, inputs.grad_out);
    const Results peer{read_npy(folder / "out.npy"),
                       {read_npy(folder / "grad_a.npy"), read_npy(folder / "grad_b.npy")},
                       exact.out_slack,
                       exact.gradient_slack};
    expect_close(run(op, inputs), peer, DType::float32);
    expect_close(exact, peer, DType::float32);
  }
}

}  // namespace costvol::test
