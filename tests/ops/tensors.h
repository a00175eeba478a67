// Tensors for the operators' tests. Values are dense float64 arrays on the host; `Placed` puts them
// on a device, in any type and layout.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <limits>
#include <random>
#include <span>

#include "costvol/array.h"

namespace costvol::test {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr DType kFloatTypes[] = {DType::float32, DType::float16, DType::bfloat16,
                                        DType::float64};

class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}

  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  double real(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_()) * 0x1p-32;
  }
  bool one_in(int count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

  /// From -1 to 1, and exact in `dtype`.
  Array values(const Dims& shape, DType dtype);

 private:
  std::mt19937 engine_;
};

std::span<double> values_of(const Array& values);
Array filled(const Dims& shape, double value);
inline Array zeros(const Dims& shape) { return filled(shape, 0); }
/// NaN, so that an element which is not written shows.
Array poisoned(const Dims& shape);
Dims indices_of(std::int64_t index, const Dims& shape);
/// A batch of `count`, in which each item is the view's last.
ConstView last_item(const ConstView& batch, std::int64_t count);
/// A little-endian float32 array in C order.
Array read_npy(const std::filesystem::path& path);

enum class Layout {
  dense,
  channels_last,  ///< Axis 1 is the fastest.
  transposed,     ///< The last two axes are exchanged.
  unaligned,      ///< Dense, from an odd element on.
  sliced,         ///< A crop of a larger array.
  scattered,      ///< Axes in a random order, some with gaps and some reversed.
};

/// Values in an array that is NaN around and between them.
class Placed : public View {
 public:
  Placed(const Context& context, const Array& values, DType dtype, Layout layout = Layout::dense,
         int seed = 0);

  /// Also fails the test if anything outside the view has changed.
  Array values() const;

 private:
  Context context_;
  Array storage_;
  std::int64_t first_ = 0;
};

/// The largest error, over the largest expected value, is within the bound for `dtype`. `slack`
/// widens those of float32 and float64.
testing::AssertionResult is_close(const Array& actual, const Array& expected, DType dtype,
                                  double slack = 1);
testing::AssertionResult same_values(const Array& actual, const Array& expected);

}  // namespace costvol::test
