// The operators beyond a GPU's grid, beyond 32-bit offsets, and beyond the memory.
#include "tests/ops/fixture.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

class OperatorSizes : public OperatorTest {};
COSTVOL_RUN_ON(OperatorSizes, both_devices());

TEST_P(OperatorSizes, MoreThan65535RowsOrBatchesWork) {
  Random random(1);
  const int many = shrinks_tests() ? 660 : 66000;
  for (const Dims& shape : {Dims{many, 2, 1, 2}, Dims{1, 2, many, 2}, Dims{1, 2, 1, many}}) {
    const Array coords = grid_coords(shape, shape, 1, random);
    for (const Operator& op :
         {correlation_of(
              shape, sampler_correlation(
                         {.kernel_size = 2, .patch_size = 2, .padding = 1, .dilation_patch = 2})),
          lookup_of(shape, shape, coords, {{1, 0}, 2, true, {}}),
          lookup_of(shape, shape, coords, {0, 1, false, {}}),
          photometric_loss_of(shape, {}, {{.result = SsimResult::map, .size = 3}}),
          photometric_loss_of(shape, random_mask(shape, {}, random),
                              {{.result = SsimResult::image_means, .size = 3}}),
          ssim_of(shape, {.size = 3}),
          warp_of(shape, {shape[0], 1, shape[2], shape[3]}, {WarpBorder::zero, true}),
          warp_of(shape, shape, {WarpBorder::zero, true})}) {
      const Inputs inputs(op, DType::float16);
      expect_close(run(op, inputs), op.reference(inputs.a, inputs.b, inputs.grad_out),
                   inputs.dtype);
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
    const View a = spread(inputs.a, inputs.dtype);
    const View b = spread(inputs.b, op.b_type(inputs.dtype));
    const Placed coords = place_coords(context, op, inputs.dtype);
    const View out = spread(poisoned(op.out_shape), inputs.dtype);
    const View gradient = spread(poisoned(op.b_shape), b.dtype());
    op.forward(context, a, b, coords, out);
    op.backward(context, a, b, coords, out, {}, gradient);
    const Results expected = op.reference(inputs.a, inputs.b, gather(out));
    EXPECT_TRUE(is_close(gather(out), expected.out, inputs.dtype));
    EXPECT_TRUE(is_close(gather(gradient), expected.grad_b, inputs.dtype));
    const View grad_a = spread(poisoned(op.a_shape), inputs.dtype);
    op.backward(context, a, b, coords, out, grad_a, {});
    EXPECT_TRUE(is_close(gather(grad_a), expected.grad_a, inputs.dtype));
  }
}

TEST_P(OperatorSizes, AVolumeOfMoreThanTwoToThe31ElementsWorks) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "too large for a sanitizer";
  const Dims shape{1, 1, shrinks_tests() ? 21 : 2100, 8192};
  const CorrelationOptions options = disparity_correlation(0, 127);
  const Dims row{1, 1, 1, shape[3]};
  const Operator op = correlation_of(row, options);
  const Inputs inputs(op, DType::bfloat16);
  const Placed a(context, inputs.a, inputs.dtype);
  const Placed b(context, inputs.b, inputs.dtype);
  const auto every_row = [&](const View& one) {
    return ConstView(one.data(), one.dtype(), shape, {0, 0, 0, 1}, one.device());
  };
  const Array volume(inputs.dtype, correlation_shape(shape, options), context.device());
  ASSERT_GT(element_count(volume.shape()), std::int64_t{1} << (shrinks_tests() ? 24 : 31));
  correlation(context, every_row(a), every_row(b), volume, options);

  const Placed last_row(context, poisoned(op.out_shape), inputs.dtype);
  copy(context, volume.slice(2, shape[2] - 1, shape[2]), last_row);
  EXPECT_TRUE(is_close(last_row.values(), op.reference(inputs.a, inputs.b, inputs.grad_out).out,
                       inputs.dtype));
}

TEST_P(OperatorSizes, EachOperatorTakesMoreThanTwoToThe31Elements) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "too large for a sanitizer";
  const Dims thin{1, 1, 64, 512};
  const Dims deep{1, 16, 64, 512};
  const std::int64_t elements = std::int64_t{1} << (shrinks_tests() ? 24 : 31);
  Random random(1);
  for (const Operator& op :
       {correlation_of(thin, disparity_correlation(0, 63)),
        row_pairs_of({1, 8, 256, 1}, {1, 8, 256, 1}, {}),
        lookup_of(thin, thin, grid_coords(thin, thin, 1, random), {4, 1, false, {}}),
        ssim_of(deep, {.size = 3}), warp_of(deep, {1, 2, 64, 512}, {})}) {
    SCOPED_TRACE(op.description);
    const Inputs inputs(op, DType::bfloat16);
    const Placed a(context, inputs.a, inputs.dtype);
    const Placed b(context, inputs.b, op.b_type(inputs.dtype));
    const Placed coords = place_coords(context, op, inputs.dtype);
    const std::int64_t count = elements / element_count(op.out_shape) + 2;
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
    op.forward(context, last_item(a, count), last_item(b, count), last_item(coords, count), out);
    const Results expected = op.reference(inputs.a, inputs.b, last_of(out));
    EXPECT_TRUE(is_close(last_of(out), expected.out, inputs.dtype));
    // The result is the incoming gradient too. SSIM's own gradient would be as large again.
    if (op.kind == Operator::Kind::similarity && !context.device().is_cuda()) continue;
    const Array grad_b = batch_of(op.b_shape, b.dtype());
    op.backward(context, last_item(a, count), last_item(b, count), last_item(coords, count), out,
                {}, grad_b);
    EXPECT_TRUE(is_close(last_of(grad_b), expected.grad_b, inputs.dtype));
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
