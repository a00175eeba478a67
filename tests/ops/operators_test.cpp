// The cost-volume operators against their references, and against the peers' recorded results.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/ops/cases/correlation.h"
#include "tests/ops/cases/lookup.h"
#include "tests/ops/cases/row_pairs.h"
#include "tests/ops/cases/ssim.h"
#include "tests/ops/cases/warp.h"
#include "tests/ops/fixture.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

constexpr Comparison kComparisons[] = {Comparison::multiply, Comparison::subtract};

nlohmann::json parameters_in(const std::filesystem::path& folder) {
  return nlohmann::json::parse(contents_of(folder / "params.json"));
}

class Operators : public OperatorTest {};
COSTVOL_RUN_ON(Operators, all_backends());

TEST_P(Operators, AgreeWithTheSpatialCorrelationSampler) {
  const auto make = [](const std::filesystem::path& folder) {
    const nlohmann::json json = parameters_in(folder);
    const auto pair = [&](const char* key) { return PerAxis(json[key][1], json[key][0]); };
    return correlation_of(
        read_npy(folder / "a.npy").shape(),
        sampler_correlation({pair("kernel"), pair("patch"), pair("stride"), pair("padding"),
                             pair("dilation"), pair("patch_dilation")}));
  };
  EXPECT_EQ(check_golden("sampler_", make), 7);
}

TEST_P(Operators, AgreeWithFlowNetInMXNet) {
  const auto make = [](const std::filesystem::path& folder) {
    const nlohmann::json json = parameters_in(folder);
    return correlation_of(
        read_npy(folder / "a.npy").shape(),
        flownet_correlation({json["kernel_size"], json["max_displacement"], json["stride1"],
                             json["stride2"], json["pad_size"],
                             json["is_multiply"] ? Comparison::multiply : Comparison::subtract}));
  };
  EXPECT_EQ(check_golden("flownet_", make), 10);
}

TEST_P(Operators, AgreeWithCorrBlockInTorchvision) {
  const auto make = [](const std::filesystem::path& folder) {
    const nlohmann::json json = parameters_in(folder);
    const Dims shape = read_npy(folder / "a.npy").shape();
    return lookup_of(shape, shape, read_npy(folder / "coords.npy"),
                     {json["radius"].get<int>(), json["levels"], false, {}});
  };
  EXPECT_EQ(check_golden("lookup_", make), 1);
}

TEST_P(Operators, AgreeWithFusedSsim) {
  const auto make = [](const std::filesystem::path& folder) {
    const nlohmann::json json = parameters_in(folder);
    return ssim_of(read_npy(folder / "a.npy").shape(),
                   {.c1 = json["c1"].get<double>(), .c2 = json["c2"].get<double>()});
  };
  EXPECT_EQ(check_golden("ssim_", make), 3);
}

TEST_P(Operators, AgreeWithGridSampleInPyTorch) {
  const auto make = [](const std::filesystem::path& folder) {
    const bool has_zeros = parameters_in(folder)["padding_mode"] == "zeros";
    return warp_of(read_npy(folder / "a.npy").shape(), read_npy(folder / "b.npy").shape(),
                   {has_zeros ? WarpBorder::zero : WarpBorder::edge});
  };
  EXPECT_EQ(check_golden("warp_", make), 4);
}

TEST_P(Operators, DisparityVolumePeaksAtTheShift) {
  constexpr int kShift = -2;
  const Operator op =
      correlation_of({1, 4, 3, 30}, disparity_correlation(-5, 6, Comparison::subtract));
  Inputs inputs(op, DType::float32);
  for (int i = -kShift; i < 4 * 3 * 30; ++i) {
    values_of(inputs[1])[i] = values_of(inputs[0])[i + kShift];
  }
  const Array volume = run(op, inputs).out;
  ASSERT_EQ(volume.shape(), Dims({1, 12, 3, 30}));
  for (int d = -5; d <= 6; ++d) {
    EXPECT_EQ(volume.at<double>(0, d + 5, 1, 14) == 0, d == kShift) << d;
  }
}

TEST(CorrelationPatch, IsCentredUnlessItsStartIsGiven) {
  CorrelationOptions options{.patch = {21, 4}, .step = {2, -1}};
  EXPECT_EQ(options.first_displacement().x, -20);
  EXPECT_EQ(options.first_displacement().y, 1);
  options.first = 3;
  EXPECT_EQ(options.first_displacement().x, 3);
}

TEST_P(Operators, CorrelationWithRandomOptions) {
  Random random(1);
  const auto per_axis = [&](int low, int high) {
    return PerAxis{random.between(low, high), random.between(low, high)};
  };
  for (int trial = 0; trial < 250; ++trial) {
    CorrelationOptions options;
    options.comparison = kComparisons[random.between(0, 1)];
    options.patch = {random.between(1, random.pick({4, 10, 30})),
                     random.between(1, random.pick({3, 8}))};
    options.first =
        PerAxis{random.pick({-8, -4, 0, random.between(-20, 6)}), random.between(-6, 3)};
    if (random.one_in(2)) {
      options.step = {random.pick({1, -1, 2, -2, 3, 50}), random.pick({1, -1, 2, 4, 20})};
    }
    if (random.one_in(3)) options.kernel = per_axis(1, 4);
    if (random.one_in(3)) options.stride = per_axis(1, 3);
    if (random.one_in(2)) options.padding = per_axis(-2, 5);
    if (random.one_in(3)) options.dilation = per_axis(1, 3);
    if (random.one_in(3)) options.groups = random.between(1, 3);
    options.scale = random.real(0.25, 2);
    options.average = random.one_in(2);
    options.flatten = random.one_in(2);
    const auto size = [&](int PerAxis::*axis, int wanted) {
      return std::max(wanted, (options.kernel.*axis - 1) * options.dilation.*axis + 1 -
                                  2 * options.padding.*axis);
    };
    const Dims shape{random.between(1, 2),
                     options.groups.value_or(1) * random.between(1, random.pick({4, 20})),
                     size(&PerAxis::y, random.between(1, 12)),
                     size(&PerAxis::x, random.pick({16, 40, random.between(1, 45)}))};
    expect_reference(correlation_of(shape, options), random);
  }
}

TEST_P(Operators, RowPairsWithRandomShapes) {
  Random random(2);
  const auto size = [&] {
    return random.pick({8 * random.between(1, 18), random.between(1, 140), random.between(1, 9)});
  };
  for (int trial = 0; trial < 80; ++trial) {
    const Dims a_shape{random.between(1, 2), random.between(1, 2), size(), size()};
    const RowPairsOptions options{kComparisons[trial % 2], random.real(0.25, 2)};
    expect_reference(row_pairs_of(a_shape, {a_shape[0], a_shape[1], size(), a_shape[3]}, options),
                     random);
  }
}

TEST_P(Operators, LookupWithRandomShapes) {
  Random random(3);
  for (int trial = 0; trial < 50; ++trial) {
    const LookupOptions options{
        {random.between(0, 4), random.between(0, 3)}, random.between(1, 3), random.one_in(3), {}};
    const int least = 1 << (options.levels - 1);
    const Dims a_shape{random.between(1, 2), random.between(1, random.pick({8, 8, 80})),
                       random.between(1, 12), random.between(1, options.along_rows ? 90 : 20)};
    const Dims b_shape{a_shape[0], a_shape[1],
                       options.along_rows ? a_shape[2] : random.between(least, 30),
                       random.between(least, 90)};
    const Array coords = grid_coords(a_shape, b_shape, random.pick({0.0, 2.0, 40.0}), random);
    expect_reference(lookup_of(a_shape, b_shape, coords, options), random);
  }
}

// These are large enough for several tiles along each axis of each kernel.
class LargeOperators : public OperatorTest {};
COSTVOL_RUN_ON(LargeOperators, both_devices());

TEST_P(LargeOperators, CorrelationAsNetworksUseIt) {
  for (const Comparison comparison : kComparisons) {
    const auto check = [&](const Dims& shape, CorrelationOptions options,
                           Layout layout = Layout::dense) {
      options.comparison = comparison;
      expect_reference(correlation_of(shape, options), layout);
    };
    check({1, 80, 20, 72}, sampler_correlation({.patch_size = 9}));
    check({1, 72, 10, 40}, sampler_correlation({.patch_size = 7}), Layout::channels_last);
    check({1, 20, 24, 80}, flownet_correlation({}));
    check({1, 136, 3, 312}, sampler_correlation({.patch_size = {81, 1}}));
    check({2, 16, 20, 72}, sampler_correlation({.kernel_size = 3, .patch_size = 9, .padding = 1}));
    check({1, 2, 168, 160}, sampler_correlation({.patch_size = 9}));
    check({1, 8, 2, 600}, disparity_correlation(-7, 300));
    check({1, 3, 40, 33}, sampler_correlation({.patch_size = {41, 39}}));
  }
}

TEST_P(LargeOperators, RowPairsOfWideRows) {
  for (const Comparison comparison : kComparisons) {
    for (const Layout layout : {Layout::dense, Layout::transposed}) {
      expect_reference(row_pairs_of({1, 2, 344, 136}, {1, 2, 328, 136}, {comparison, 1}), layout);
    }
  }
  // More tiles than a GPU has multiprocessors.
  expect_reference(row_pairs_of({2, 70, 97, 8}, {2, 70, 104, 8}, {Comparison::multiply, 0.5}));
}

// Tensor cores round towards zero, so the error of a long sum of positive terms would grow.
TEST_P(LargeOperators, LongProductsKeepTheirDigits) {
  const Operator op = row_pairs_of({1, 1, 8, 8192}, {1, 1, 8, 8192}, {});
  Inputs inputs(op, DType::float32);
  for (const Array& input : inputs.values) {
    for (double& value : values_of(input)) value = std::abs(value);
  }
  expect_close(run(op, inputs), op.reference(inputs.values, inputs.grad_out), DType::float32);
}

TEST_P(LargeOperators, LookupWithScatteredAndCrowdedCoordinates) {
  Random random(4);
  const Dims shape{1, 5, 50, 70};
  Array crowded = grid_coords(shape, shape, 1, random);
  for (double& value : values_of(crowded)) value = static_cast<float>(20 + value / 16);
  for (const Array& coords :
       {grid_coords(shape, shape, 2, random), grid_coords(shape, shape, 60, random), crowded}) {
    expect_reference(lookup_of(shape, shape, coords, {}));
  }
  const Dims rows{2, 112, 2, 200};
  for (const Layout layout : {Layout::dense, Layout::channels_last})
    expect_reference(
        lookup_of(rows, {2, 112, 2, 195}, grid_coords(rows, rows, 9, random), {2, 3, true, {}}),
        layout);
  const Dims small{1, 72, 9, 10};
  expect_reference(lookup_of(small, {1, 72, 30, 30}, grid_coords(small, small, 9, random),
                             {10, 2, false, 0.25}));
}

}  // namespace
}  // namespace costvol::test
