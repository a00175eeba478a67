// What must hold for every operator, on inputs that break other libraries.
#include <cmath>
#include <numeric>

#include "core/element_type.h"
#include "core/message.h"
#include "tests/ops/cases/correlation.h"
#include "tests/ops/cases/lookup.h"
#include "tests/ops/cases/row_pairs.h"
#include "tests/ops/fixture.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

double dot(const Array& a, const Array& b) {
  const auto first = values_of(a);
  return std::inner_product(first.begin(), first.end(), values_of(b).begin(), 0.0);
}

std::int64_t count_nan(std::span<const double> values) {
  return std::count_if(values.begin(), values.end(),
                       [](double value) { return std::isnan(value); });
}

// Every element is the view's first.
ConstView repeated(const ConstView& one, const Dims& shape) {
  Dims strides = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) strides[axis] = 0;
  return {one.data(), one.dtype(), shape, strides, one.device()};
}

// An element away from the borders, as far as the shape has room.
double& in_second_item(const Array& values) {
  constexpr std::int64_t kPlace[Dims::kMaxRank] = {1, 1, 3, 4, 3, 4};
  std::int64_t index = 0;
  for (int axis = 0; axis < values.rank(); ++axis) {
    index += std::min(kPlace[axis], values.shape()[axis] - 1) * values.strides()[axis];
  }
  return values_of(values)[index];
}

class OperatorPitfalls : public OperatorTest {};
COSTVOL_RUN_ON(OperatorPitfalls, both_devices());

TEST_P(OperatorPitfalls, GradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-7;
  for (const Operator& op : each_operator(5)) {
    const Inputs inputs(op, DType::float64);
    const Results results = run(op, inputs);
    for (const std::size_t input : op.differentiable()) {
      const Array direction = Random(7).values(inputs[input].shape(), DType::float64);
      const auto loss_at = [&](double distance) {
        Inputs moved = inputs;
        moved[input] = copy_to(context, inputs[input], Device::cpu());
        std::size_t i = 0;
        for (double& value : values_of(moved[input])) value += distance * values_of(direction)[i++];
        return dot(run(op, moved).out, inputs.grad_out);
      };
      const double slope = dot(results.gradients[input], direction);
      EXPECT_NEAR((loss_at(kStep) - loss_at(-kStep)) / (2 * kStep), slope, 1e-5) << op.description;
    }
  }
}

TEST_P(OperatorPitfalls, AnyLayoutGivesTheResultOfADenseCopy) {
  for (const Operator& op : each_operator(8)) {
    for (const Layout layout : {Layout::channels_last, Layout::transposed, Layout::unaligned,
                                Layout::sliced, Layout::scattered}) {
      expect_reference(op, layout);
    }
  }
}

TEST_P(OperatorPitfalls, AnyNumberOfChannelsWorks) {
  for (const int channels : {1, 3, 17, 1025}) {
    for (const Operator& op : each_operator(channels)) expect_reference(op);
  }
}

TEST_P(OperatorPitfalls, BroadcastInputsAndGradientsWork) {
  for (const Operator& op : each_operator(8)) {
    for (const DType dtype : kFloatTypes) {
      SCOPED_TRACE(op.description);
      Inputs inputs(op, dtype);
      std::vector<std::size_t> broadcast = op.differentiable();
      std::erase(broadcast, 0);
      for (const std::size_t i : broadcast) inputs[i] = filled(op.inputs[i].shape, 0.5);
      inputs.grad_out = filled(op.out_shape, 0.5);
      PlacedCall call(context, op, inputs);
      std::vector<Placed> halves;
      const auto from_one_half = [&](const ConstView& view) {
        return repeated(halves.emplace_back(context, filled({1}, 0.5), view.dtype()), view.shape());
      };
      for (const std::size_t i : broadcast) call.inputs[i] = from_one_half(call.inputs[i]);
      call.grad_out = from_one_half(call.grad_out);
      call.forward();
      // One gradient at a time, too.
      for (const std::size_t i : op.differentiable()) call.backward_to(i);
      expect_close(call.results(), op.reference(inputs.values, inputs.grad_out), dtype);
    }
  }
}

TEST_P(OperatorPitfalls, OneItemMayServeAWholeBatch) {
  const auto twice = [](const Array& values) {
    return copy_to(Context::cpu(1), last_item(values, 2), Device::cpu());
  };
  for (const Operator& op : each_operator(8)) {
    SCOPED_TRACE(op.description);
    Inputs inputs(op, DType::float32);
    PlacedCall call(context, op, inputs);
    for (ConstView& input : call.inputs) input = last_item(input, 2);
    call.grad_out = last_item(call.grad_out, 2);
    call.forward();
    for (const std::size_t i : op.differentiable()) call.backward_to(i);
    for (Array& input : inputs.values) input = twice(input);
    expect_close(call.results(), op.reference(inputs.values, twice(inputs.grad_out)), inputs.dtype);
  }
}

TEST_P(OperatorPitfalls, EqualValuesHaveNoSlope) {
  for (const Operator& op :
       {correlation_of({1, 9, 5, 20}, disparity_correlation(0, 0, Comparison::subtract)),
        row_pairs_of({1, 1, 70, 9}, {1, 1, 70, 9}, {Comparison::subtract, 1})}) {
    for (const DType dtype : kFloatTypes) {
      Inputs inputs(op, dtype);
      inputs[0] = inputs[1] = filled(op.inputs[0].shape, 0.375);
      expect_same(run(op, inputs),
                  {zeros(op.out_shape), {zeros(op.inputs[0].shape), zeros(op.inputs[1].shape)}});
    }
  }
}

TEST_P(OperatorPitfalls, Float16SumsDoNotOverflow) {
  const Dims shape{1, 256, 4, 8};
  Random random(1);
  for (const Operator& op :
       {correlation_of(shape, flownet_correlation({1, 0, 1, 1, 0})),
        correlation_of(shape, flownet_correlation({3, 0, 1, 1, 0})),
        row_pairs_of({1, 2, 8, 256}, {1, 2, 8, 256}, {Comparison::multiply, 1.0 / 256}),
        lookup_of(shape, shape, grid_coords(shape, shape, 0, random), {0, 1, false, 1.0 / 256})}) {
    Inputs inputs(op, DType::float16);
    inputs[0] = inputs[1] = filled(op.inputs[0].shape, 16);
    inputs.grad_out = filled(op.out_shape, 32768);
    const Results results = run(op, inputs);
    EXPECT_TRUE(same_values(results.out, filled(op.out_shape, 256))) << op.description;
    expect_close(results, op.reference(inputs.values, inputs.grad_out), DType::float16);
  }
}

TEST_P(OperatorPitfalls, RepeatsItsBitsWithAnyThreads) {
  Random random(1);
  const Dims shape{1, 24, 37, 80};
  std::vector<Operator> operators = each_operator(40);
  operators.push_back(correlation_of(shape, {}));
  operators.push_back(lookup_of(shape, shape, grid_coords(shape, shape, 9, random), {}));
  for (const Operator& op : operators) {
    for (const DType dtype : {DType::float32, DType::float16}) {
      SCOPED_TRACE(op.description);
      const Inputs inputs(op, dtype);
      const Results first = run(op, inputs);
      for (const int threads : {1, 7}) {
        if (!context.device().is_cuda()) context = Context::cpu(threads);
        expect_same(run(op, inputs), first);
      }
    }
  }
}

TEST_P(OperatorPitfalls, ANaNReachesOnlyWhatDependsOnIt) {
  for (const Operator& op : each_operator(5)) {
    for (const DType dtype : kFloatTypes) {
      for (const std::size_t input : op.differentiable()) {
        if (op.inputs[input].holds_positions()) continue;
        SCOPED_TRACE(op.description);
        Inputs inputs(op, dtype);
        in_second_item(inputs[input]) = kNaN;
        const Results results = run(op, inputs);
        const Results expected = op.reference(inputs.values, inputs.grad_out);
        const auto found = values_of(results.out);
        const auto wanted = values_of(expected.out);
        EXPECT_GT(count_nan(found), 0);
        // A product of NaN with the zero outside may be left out.
        EXPECT_TRUE(std::equal(found.begin(), found.end(), wanted.begin(),
                               [](double x, double y) { return !std::isnan(x) || std::isnan(y); }));
        for (const std::size_t i : op.differentiable()) {
          const auto gradient = values_of(results.gradients[i]);
          EXPECT_EQ(count_nan(gradient.first(gradient.size() / 2)), 0);
        }
      }
    }
  }
}

TEST_P(OperatorPitfalls, WildCoordinatesLieOutside) {
  const Dims shape{1, 6, 9, 12};
  Random random(1);
  const Array coords = grid_coords(shape, shape, 1, random);
  int x = 0;
  for (const double wild : {kNaN, HUGE_VAL, -HUGE_VAL, 0x1p100, -0x1p31, 0x1p31, 0x1p28, -0x1p28}) {
    coords.at<double>(0, 0, 2, x) = wild;
    coords.at<double>(0, 1, 5, x++) = wild;
  }
  for (const bool along_rows : {false, true}) {
    expect_reference(lookup_of(shape, shape, coords, {2, 3, along_rows, {}}));
  }
}

TEST_P(OperatorPitfalls, AnEmptyBatchGivesAnEmptyResult) {
  for (const Operator& op : each_operator(3, 0)) {
    const Results results = run(op, Inputs(op, DType::float32));
    EXPECT_EQ(results.out.shape()[0], 0) << op.description;
  }
}

TEST_P(OperatorPitfalls, TemporaryMemoryComesFromTheContextsAllocator) {
  // Hands out memory full of NaN, and notes the most that one call asked for.
  struct Recorder final : Allocator {
    explicit Recorder(Context owner) : context(std::move(owner)) {}
    std::shared_ptr<void> allocate(Device /*device*/, std::int64_t bytes,
                                   CudaStream /*stream*/) override {
      most = std::max(most, bytes);
      blocks.emplace_back(context, poisoned({bytes / 2 + 1}), DType::float16);
      return {blocks.back().data(), [](void*) {}};
    }
    Context context;
    std::vector<Placed> blocks;
    std::int64_t most = 0;
  };
  const auto recorder = std::make_shared<Recorder>(context);
  context = context.with_allocator(recorder);
  for (const Operator& op : each_operator(9)) expect_reference(op);

  const auto lookup_bytes = [&](int side) {
    const Dims shape{1, 16, side, side};
    Random random(1);
    const Operator op = lookup_of(shape, shape, grid_coords(shape, shape, 2, random), {});
    recorder->most = 0;
    run(op, Inputs(op, DType::float32));
    return static_cast<double>(recorder->most);
  };
  const double small = lookup_bytes(32);
  EXPECT_GT(small, 0);
  EXPECT_LT(lookup_bytes(128), 16.01 * small) << "the lookup's memory must be linear in the pixels";
}

TEST(OperatorErrors, NameTheOption) {
  const auto with = [](auto change) {
    CorrelationOptions options;
    change(options);
    return error_from([&] { correlation_shape({1, 6, 8, 8}, options); });
  };
  EXPECT_EQ(with([](auto& o) { o.stride.x = 0; }),
            "correlation: stride.x is 0; it must be at least 1");
  EXPECT_THAT(with([](auto& o) { o.patch.y = -1; }), HasSubstr("patch.y is -1"));
  EXPECT_THAT(with([](auto& o) { o.step.y = 0; }), HasSubstr("step.y is 0"));
  EXPECT_THAT(with([](auto& o) { o.step.x = INT32_MIN; }), HasSubstr("step.x is -2147483648"));
  EXPECT_THAT(with([](auto& o) { o.patch.x = o.step.x = 1 << 20; }),
              HasSubstr("they must span at most"));
  EXPECT_THAT(with([](auto& o) { o.patch = 5000; }), HasSubstr("at most 16777216 displacements"));
  EXPECT_THAT(with([](auto& o) { o.groups = 4; }),
              HasSubstr("groups is 4; it must divide the 6 channels"));
  EXPECT_THAT(with([](auto& o) { o.scale = kNaN; }), HasSubstr("scale is nan"));
  EXPECT_THAT(with([](auto& o) { o.kernel.x = 9; }), HasSubstr("out would be empty"));
  EXPECT_THAT(with([](auto& o) { o.padding.y = -4; }), HasSubstr("padding.y -4"));
  EXPECT_THAT(error_from([] { flownet_correlation({.kernel_size = 2}); }),
              HasSubstr("kernel_size is 2; it must be odd"));
  EXPECT_THAT(error_from([] { flownet_correlation({.stride2 = 0}); }), HasSubstr("stride2 is 0"));
  EXPECT_THAT(error_from([] { disparity_correlation(5, 4); }), HasSubstr("max_disparity is 4"));
  EXPECT_THAT(error_from([] {
                lookup_shape({1, 1, 8, 8}, {-1, 1, false, {}});
              }),
              HasSubstr("radius.x is -1"));
  EXPECT_THAT(error_from([] {
                row_pairs_shape({1, 2, 3, 4}, {1, 2, 3, 5});
              }),
              HasSubstr("only their widths may differ"));
  EXPECT_THAT(error_from([] {
                correlation_shape({3, 8, 8}, {});
              }),
              HasSubstr("it must be (N, C, H, W)"));
}

View alias(const View& memory, const Dims& shape, Device device = {}) {
  return {static_cast<float*>(memory.data()), shape, device};
}

TEST(OperatorErrors, NameTheInput) {
  const Context context = Context::cpu(1);
  for (const Operator& op : each_operator(4)) {
    SCOPED_TRACE(op.description);
    const PlacedCall call(context, op, Inputs(op, DType::float32));
    const Array out(DType::float32, op.out_shape);
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      const std::string name = op.inputs[i].name;
      const Array good(DType::float32, op.inputs[i].shape);
      const auto with = [&](const ConstView& view) {
        InputViews inputs = call.inputs;
        inputs[i] = view;
        return error_from([&] { op.forward(context, inputs, out); });
      };
      EXPECT_THAT(with(Array(DType::uint8, good.shape())), HasSubstr(name + " is uint8"));
      EXPECT_THAT(with(alias(good, good.shape(), Device::cuda())),
                  HasSubstr(name + " is on cuda:0"));
      // The first input sets the type and the batch, and a later one may be optional.
      if (i == 0) {
        EXPECT_THAT(with({}), HasSubstr(name + " is missing"));
        continue;
      }
      EXPECT_THAT(with(Array(DType::bfloat16, good.shape())),
                  HasSubstr(name + " is bfloat16; it must be float32"));
      EXPECT_THAT(with(good.slice(0, 0, 1)), HasSubstr(name + " has shape (1, "));
    }
  }
}

TEST(OperatorErrors, NameTheResult) {
  const Context context = Context::cpu(1);
  for (const Operator& op : each_operator(4)) {
    SCOPED_TRACE(op.description);
    std::vector<Array> arrays;
    arrays.reserve(op.inputs.size());
    for (const OperatorInput& input : op.inputs) arrays.emplace_back(DType::float32, input.shape);
    const InputViews inputs(arrays.begin(), arrays.end());
    const Array out(DType::float32, op.out_shape);
    const auto forward = [&](const View& result) {
      return error_from([&] { op.forward(context, inputs, result); });
    };
    const auto backward = [&](const ConstView& grad_out, const GradientViews& gradients) {
      return error_from([&] { op.backward(context, inputs, grad_out, gradients); });
    };
    EXPECT_THAT(forward({}), HasSubstr("out is missing"));
    EXPECT_THAT(forward(out.slice(0, 0, 1)), HasSubstr("out has shape (1"));
    EXPECT_THAT(
        forward({out.data(), out.dtype(), out.shape(), repeated(out, out.shape()).strides()}),
        HasSubstr("must not overlap"));
    for (const Array& input : arrays) {
      EXPECT_THAT(forward(alias(input, op.out_shape)), HasSubstr("out overlaps "));
    }
    for (const std::size_t i : op.differentiable()) {
      const char* const name = op.inputs[i].name;
      const Array gradient(DType::float32, op.inputs[i].shape);
      EXPECT_THAT(backward(out.slice(0, 0, 1), only_gradient(op, i, gradient)),
                  HasSubstr("grad_out has shape"));
      EXPECT_THAT(backward(out, only_gradient(op, i, arrays[i])),
                  HasSubstr(concat("grad_", name, " overlaps ", name)));

      const std::size_t first = op.differentiable().front();
      if (i == first) continue;
      // Large enough for both, so that neither reaches into another array.
      const Array shared(DType::float32,
                         {element_count(gradient.shape()) + element_count(arrays[first].shape())});
      GradientViews gradients = only_gradient(op, i, alias(shared, gradient.shape()));
      gradients[first] = alias(shared, arrays[first].shape());
      EXPECT_THAT(backward(out, gradients),
                  HasSubstr(concat("grad_", name, " overlaps grad_", op.inputs[first].name)));
    }
  }
}

TEST(OperatorErrors, LookupChecksCoordinatesAndLevels) {
  const Array features(DType::float16, {1, 2, 4, 8});
  const auto with = [&](const Array& coords, const LookupOptions& options) {
    const Array out(DType::float16, lookup_shape(features.shape(), options));
    return error_from([&] { lookup(Context::cpu(1), features, features, coords, out, options); });
  };
  const Array coords(DType::float32, {1, 2, 4, 8});
  EXPECT_THAT(with(features, {1, 1, false, {}}),
              HasSubstr("coords is float16; it must be float32"));
  EXPECT_THAT(with(Array(DType::float32, {1, 1, 4, 8}), {1, 1, false, {}}),
              HasSubstr("coords has shape (1, 1, 4, 8)"));
  EXPECT_THAT(with(coords, {}), HasSubstr("levels is 4; it must be at most 3"));
}

TEST(OperatorGradients, MayBeTwoHalvesOfOneArray) {
  const Context context = Context::cpu(1);
  const Operator op = correlation_of({2, 3, 4, 5}, {});
  const Inputs inputs(op, DType::float64);
  const Array both = poisoned({2, 6, 4, 5});
  op.backward(context, {inputs[0], inputs[1]}, inputs.grad_out,
              {both.slice(1, 0, 3), both.slice(1, 3, 6)});
  EXPECT_TRUE(is_close(copy_to(context, both.slice(1, 3, 6), {}),
                       op.reference(inputs.values, inputs.grad_out).gradients[1], DType::float64));
}

template <class Half>
void expect_nearest_even(int first_non_finite) {
  const auto value_of = [](int bits) {
    return static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
  };
  for (int bits = 0; bits + 1 < first_non_finite; ++bits) {
    const float middle = value_of(bits) + (value_of(bits + 1) - value_of(bits)) / 2;
    ASSERT_EQ(Half(-value_of(bits)).bits, bits | 0x8000);
    ASSERT_EQ(Half(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(Half(middle).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(middle, HUGE_VALF)).bits, bits + 1);
  }
  EXPECT_EQ(static_cast<float>(Half(3.4e38F)), HUGE_VALF);
  EXPECT_EQ(static_cast<float>(Half(-HUGE_VALF)), -HUGE_VALF);
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(std::bit_cast<float>(0x7F800001)))));
}

TEST(HalfTypes, RoundToNearestEven) {
  expect_nearest_even<Float16>(0x7C00);
  expect_nearest_even<BFloat16>(0x7F80);
  EXPECT_EQ(Float16(1).bits, 0x3C00);
  EXPECT_EQ(Float16(0x1p-24F).bits, 1);
  EXPECT_EQ(Float16(65519).bits, 0x7BFF);
  EXPECT_EQ(Float16(65520).bits, 0x7C00);
  EXPECT_EQ(BFloat16(1).bits, 0x3F80);
}

}  // namespace
}  // namespace costvol::test
