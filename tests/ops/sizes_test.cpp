// The operators beyond a GPU's grid, beyond 32-bit offsets, and beyond the memory.
#include "tests/ops/cases/correlation.h"
#include "tests/ops/cases/row_pairs.h"
#include "tests/ops/fixture.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

class OperatorSizes : public OperatorTest {};
COSTVOL_RUN_ON(OperatorSizes, both_devices());

TEST_P(OperatorSizes, MoreThan65535RowsOrBatchesWork) {
  const int many = shrinks_tests() ? 660 : 66000;
  for (const Dims& shape : {Dims{many, 2, 1, 2}, Dims{1, 2, many, 2}, Dims{1, 2, 1, many}}) {
    for (const Operator& op : each_thin_case(shape)) {
      SCOPED_TRACE(op.description);
      const Inputs inputs(op, DType::float16);
      expect_close(run(op, inputs), op.reference(inputs.values, inputs.grad_out), inputs.dtype);
    }
  }
  expect_reference(row_pairs_of({2, many / 2, 2, 3}, {2, many / 2, 1, 3}, {}));
}

TEST_P(OperatorSizes, OffsetsBeyondTwoToThe31Work) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "too large for a sanitizer";
  // The images of every view lie that far apart, in one array that is otherwise never touched.
  constexpr std::int64_t kApart = (std::int64_t{1} << 31) + 64;
  constexpr std::int64_t kRoom = 1 << 16;
  for (const Operator& op : each_operator(8)) {
    SCOPED_TRACE(op.description);
    const Inputs inputs(op, DType::float16);
    std::vector<Array> storage;
    const auto spread = [&](const Array& values, DType dtype) {
      storage.emplace_back(dtype, Dims{kApart + kRoom}, context.device());
      Dims strides = values.strides();
      strides[0] = kApart;
      const View view(storage.back().data(), dtype, values.shape(), strides, context.device());
      const Placed dense(context, values, dtype);
      copy(context, dense, view);
      context.synchronize();
      return view;
    };
    const auto gather = [&](const View& view) {
      const Placed dense(context, poisoned(view.shape()), view.dtype());
      copy(context, view, dense);
      return dense.values();
    };
    InputViews views;
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      views.push_back(spread(inputs[i], op.inputs[i].type_for(inputs.dtype)));
    }
    const View out = spread(poisoned(op.out_shape), inputs.dtype);
    op.forward(context, views, out);
    const Results expected = op.reference(inputs.values, gather(out));
    EXPECT_TRUE(is_close(gather(out), expected.out, inputs.dtype));
    for (const std::size_t i : op.differentiable()) {
      const View gradient = spread(poisoned(views[i].shape()), views[i].dtype());
      op.backward(context, views, out, only_gradient(op, i, gradient));
      EXPECT_TRUE(is_close(gather(gradient), expected.gradients[i], inputs.dtype));
      // A GPU really commits the gap, so only one gradient lives at a time.
      storage.pop_back();
    }
  }
}

TEST_P(OperatorSizes, AVolumeOfMoreThanTwoToThe31ElementsWorks) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "too large for a sanitizer";
  const Dims shape{1, 1, shrinks_tests() ? 21 : 2100, 8192};
  const CorrelationOptions options = disparity_correlation(0, 127);
  const Dims row{1, 1, 1, shape[3]};
  const Operator op = correlation_of(row, options);
  const Inputs inputs(op, DType::bfloat16);
  const Placed a(context, inputs[0], inputs.dtype);
  const Placed b(context, inputs[1], inputs.dtype);
  const auto every_row = [&](const View& one) {
    return ConstView(one.data(), one.dtype(), shape, {0, 0, 0, 1}, one.device());
  };
  const Array volume(inputs.dtype, correlation_shape(shape, options), context.device());
  ASSERT_GT(element_count(volume.shape()), std::int64_t{1} << (shrinks_tests() ? 24 : 31));
  correlation(context, every_row(a), every_row(b), volume, options);

  const Placed last_row(context, poisoned(op.out_shape), inputs.dtype);
  copy(context, volume.slice(2, shape[2] - 1, shape[2]), last_row);
  EXPECT_TRUE(
      is_close(last_row.values(), op.reference(inputs.values, inputs.grad_out).out, inputs.dtype));
}

TEST_P(OperatorSizes, EachOperatorTakesMoreThanTwoToThe31Elements) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "too large for a sanitizer";
  const std::int64_t elements = std::int64_t{1} << (shrinks_tests() ? 24 : 31);
  for (const Operator& op : each_bulky_case()) {
    SCOPED_TRACE(op.description);
    const Inputs inputs(op, DType::bfloat16);
    const std::int64_t count = elements / element_count(op.out_shape) + 2;
    PlacedCall call(context, op, inputs);
    for (ConstView& input : call.inputs) input = last_item(input, count);
    const auto batch_of = [&](Dims shape, DType dtype) {
      shape[0] = count;
      return Array(dtype, shape, context.device());
    };
    const auto last_of = [&](const View& batch) {
      const Placed last(context, poisoned(last_item(batch, 1).shape()), batch.dtype());
      copy(context, last_item(batch, 1), last);
      return last.values();
    };
    const Array out = batch_of(op.out_shape, inputs.dtype);
    op.forward(context, call.inputs, out);
    const Results expected = op.reference(inputs.values, last_of(out));
    EXPECT_TRUE(is_close(last_of(out), expected.out, inputs.dtype));
    if (op.differentiable().empty()) continue;
    // The result is the incoming gradient too. The host is spared a gradient as large again.
    const std::size_t i = op.differentiable().back();
    const Dims& shape = op.inputs[i].shape;
    if (element_count(shape) >= element_count(op.out_shape) && !context.device().is_cuda())
      continue;
    const Array gradient = batch_of(shape, call.inputs[i].dtype());
    op.backward(context, call.inputs, out, only_gradient(op, i, gradient));
    EXPECT_TRUE(is_close(last_of(gradient), expected.gradients[i], inputs.dtype));
  }
}

TEST_P(OperatorSizes, RunningOutOfMemoryIsAnErrorThatTheContextSurvives) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "too large for a sanitizer";
  EXPECT_THAT(error_from<OutOfMemory>([&] {
                context.allocator().allocate(context.device(), std::int64_t{1} << 48,
                                             context.stream());
              }),
              HasSubstr("268435456.0 MiB were needed"));
  for (const Operator& op : each_operator(3)) expect_reference(op);
}

}  // namespace
}  // namespace costvol::test
