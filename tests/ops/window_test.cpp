// Window partition, merge and the attention mask, against padding, rolling and cutting in turn.
#include "costvol/window.h"

#include <cstring>
#include <numeric>

#include "core/message.h"
#include "tests/ops/tensors.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

// What each position of an axis shows after padding and the roll.
std::vector<std::int64_t> rolled_axis(std::int64_t size, int window, int shift) {
  std::vector<std::int64_t> sources((size + window - 1) / window * window);
  std::iota(sources.begin(), sources.end(), 0);
  const std::int64_t steps = std::abs(std::int64_t{shift}) % std::ssize(sources);
  std::ranges::rotate(sources, shift >= 0 ? sources.begin() + steps : sources.end() - steps);
  return sources;
}

struct Cut {
  Cut(const Dims& map_shape, const WindowOptions& given)
      : shape(map_shape),
        options(given),
        rows(rolled_axis(shape[1], options.size.y, options.shift.y)),
        columns(rolled_axis(shape[2], options.size.x, options.shift.x)) {}

  // The image, row and column that a window's pixel comes from.
  Dims source(std::int64_t window, std::int64_t i, std::int64_t j) const {
    const Dims at = indices_of(window, {shape[0], std::ssize(rows) / options.size.y,
                                        std::ssize(columns) / options.size.x});
    return {at[0], rows[at[1] * options.size.y + i], columns[at[2] * options.size.x + j]};
  }
  bool is_padding(const Dims& source) const {
    return source[1] >= shape[1] || source[2] >= shape[2];
  }

  Array windows_of(const Array& map) const {
    Array windows = zeros(window_partition_shape(shape, options));
    std::int64_t index = 0;
    for (double& value : values_of(windows)) {
      const Dims at = indices_of(index++, windows.shape());
      const Dims from = source(at[0], at[1], at[2]);
      if (!is_padding(from)) value = map.at<double>(from[0], from[1], from[2], at[3]);
    }
    return windows;
  }

  // Two pixels are on one side of the seam if the roll has kept their distance.
  Array mask() const {
    Array logits = zeros(window_mask_shape(shape, options));
    const int width = options.size.x;
    std::int64_t index = 0;
    for (double& logit : values_of(logits)) {
      const Dims at = indices_of(index++, logits.shape());
      const Dims query = source(at[0], at[1] / width, at[1] % width);
      const Dims key = source(at[0], at[2] / width, at[2] % width);
      const bool is_near = key[1] - query[1] == at[2] / width - at[1] / width &&
                           key[2] - query[2] == at[2] % width - at[1] % width;
      logit = is_near && !is_padding(key) ? 0 : -100;
    }
    return logits;
  }

  Dims shape;
  WindowOptions options;
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
};

Cut random_cut(Random& random) {
  const PerAxis size{random.between(1, 7), random.between(1, 7)};
  const auto side = [&](int window) {
    return random.pick({window * random.between(1, 4), random.between(1, 20)});
  };
  const auto shift = [&] {
    return random.pick({0, random.between(-5, 5), random.between(-99, 99), INT32_MIN});
  };
  return {{random.between(1, 3), side(size.y), side(size.x), random.pick({1, 2, 3, 4, 8, 17, 48})},
          {size, {shift(), shift()}}};
}

class Windows : public BackendTest {
 protected:
  void expect_round_trip(const Cut& cut, DType dtype, Layout map_layout = Layout::dense,
                         Layout windows_layout = Layout::dense) const {
    SCOPED_TRACE(concat(to_string(cut.shape), " size ", cut.options.size.x, ",", cut.options.size.y,
                        " shift ", cut.options.shift.x, ",", cut.options.shift.y, " ",
                        to_string(dtype)));
    const Array values = Random(1).values(cut.shape, dtype);
    const Placed map(context, values, dtype, map_layout, 1);
    const Placed windows(context, poisoned(window_partition_shape(cut.shape, cut.options)), dtype,
                         windows_layout, 2);
    const Placed merged(context, poisoned(cut.shape), dtype, map_layout, 3);
    window_partition(context, map, windows, cut.options);
    window_merge(context, windows, merged, cut.options);
    EXPECT_TRUE(same_values(windows.values(), cut.windows_of(values)));
    EXPECT_TRUE(same_values(merged.values(), values));
  }

  // Bytes that differ from their neighbours along every axis.
  static Array numbered_bytes(const Dims& shape) {
    Array bytes(DType::uint8, shape);
    std::generate_n(static_cast<std::uint8_t*>(bytes.data()), element_count(shape),
                    [i = 0]() mutable { return 1 + i++ % 251; });
    return bytes;
  }
};
COSTVOL_RUN_ON(Windows, all_backends());

TEST_P(Windows, PartitionCutsTheRolledMapAndMergeUndoesIt) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto layout = [&] { return static_cast<Layout>(random.pick({0, random.between(0, 5)})); };
    expect_round_trip(random_cut(random), kFloatTypes[trial % 4], layout(), layout());
  }
}

TEST_P(Windows, MoveBytesAndBroadcastMaps) {
  for (const int channels : {1, 2, 3, 4, 8, 32}) {
    const Cut cut({2, 5, 9, channels}, {{4, 3}, {1, -2}});
    const Array row = copy_to(context, numbered_bytes({9, channels}), context.device());
    const ConstView map(row.data(), row.dtype(), cut.shape, {0, 0, channels, 1}, row.device());
    const Array windows(DType::uint8, window_partition_shape(cut.shape, cut.options), row.device());
    window_partition(context, map, windows, cut.options);

    const auto as_doubles = [&](const ConstView& bytes) {
      const Array host = copy_to(context, bytes, {});
      Array values = zeros(host.shape());
      std::copy_n(static_cast<std::uint8_t*>(host.data()), values_of(values).size(),
                  values_of(values).begin());
      return values;
    };
    EXPECT_TRUE(same_values(as_doubles(windows), cut.windows_of(as_doubles(map))));
  }
}

TEST_P(Windows, TheMaskHidesPaddingAndWhatLiesAcrossTheSeam) {
  Random random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const Cut cut = random_cut(random);
    const Placed mask(context, poisoned(window_mask_shape(cut.shape, cut.options)),
                      kFloatTypes[trial % 4], static_cast<Layout>(random.between(0, 5)), trial);
    window_mask(context, cut.shape, mask, cut.options);
    EXPECT_TRUE(same_values(mask.values(), cut.mask()));
  }
}

TEST_P(Windows, TakeManyChannels) {
  expect_round_trip({{1, 5, 9, 1025}, {{4, 3}, 2}}, DType::float16);
}

TEST_P(Windows, AnEmptyBatchHasNoWindows) {
  EXPECT_EQ(window_partition_shape({0, 8, 8, 3}), Dims({0, 7, 7, 3}));
  expect_round_trip({{0, 8, 8, 3}, {}}, DType::float32);
}

class ManyWindows : public Windows {};
COSTVOL_RUN_ON(ManyWindows, both_devices());

TEST_P(ManyWindows, MoreThan65535OfThemWork) {
  for (const Dims& shape : {Dims{66000, 2, 1, 2}, Dims{1, 132000, 1, 2}, Dims{1, 2, 66000, 2}}) {
    const Cut cut(shape, {{1, 2}, 1});
    expect_round_trip(cut, DType::float16);
    const Placed mask(context, poisoned(window_mask_shape(shape, cut.options)), DType::float32);
    window_mask(context, shape, mask, cut.options);
    EXPECT_TRUE(same_values(mask.values(), cut.mask()));
  }
}

TEST_P(ManyWindows, MoreThanTwoToThe31ElementsWork) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "too large for a sanitizer";
  const Dims one{1, 60, 90, 99};
  const std::int64_t count = (std::int64_t{1} << 31) / element_count(one) + 2;
  const WindowOptions options{{9, 6}, 4};
  const Array values = numbered_bytes(one);
  const Array image = copy_to(context, values, context.device());
  const ConstView map(image.data(), image.dtype(), {count, 60, 90, 99}, {0, 90 * 99, 99, 1},
                      image.device());
  const Array windows(DType::uint8, window_partition_shape(map.shape(), options), image.device());
  window_partition(context, map, windows, options);

  const Array last(DType::uint8, one, image.device());
  window_merge(context, windows.slice(0, 100 * (count - 1), 100 * count), last, options);
  EXPECT_EQ(std::memcmp(copy_to(context, last, {}).data(), values.data(), element_count(one)), 0);
}

TEST(WindowErrors, NameTheArgument) {
  const Context context = Context::cpu(1);
  const Array map(DType::uint16, {2, 14, 21, 3});
  const Array windows(DType::uint16, {12, 7, 7, 3});
  EXPECT_THAT(error_from([&] {
                window_partition(context, map, windows, {{7, 0}, 0});
              }),
              HasSubstr("size.y is 0"));
  EXPECT_THAT(error_from([&] {
                window_partition(context, map, windows, {3, 0});
              }),
              HasSubstr("windows has shape (12, 7, 7, 3); it must be (70, 3, 3, 3)"));
  EXPECT_THAT(
      error_from([&] { window_partition(context, map, Array(DType::float16, windows.shape())); }),
      HasSubstr("windows is float16; it must be uint16, as features is uint16"));
  EXPECT_THAT(error_from([&] { window_merge(context, windows.slice(0, 0, 6), map); }),
              HasSubstr("windows has shape (6, 7, 7, 3)"));
  EXPECT_THAT(error_from([&] { window_merge(context, windows, windows); }),
              HasSubstr("features overlaps windows"));
  EXPECT_THAT(error_from([&] { window_merge(context, windows, {}); }),
              HasSubstr("features is missing"));
  EXPECT_THAT(error_from([&] {
                window_mask(context, map.shape(), Array(DType::uint8, {6, 49, 49}));
              }),
              HasSubstr("mask is uint8"));
  EXPECT_THAT(error_from([] {
                window_partition_shape({14, 21, 3});
              }),
              HasSubstr("it must be (N, H, W, C)"));
  EXPECT_THAT(error_from([] {
                window_partition_shape({9, 1 << 20, 1 << 20, 3});
              }),
              HasSubstr("at most 2147483647 windows"));
}

}  // namespace
}  // namespace costvol::test
