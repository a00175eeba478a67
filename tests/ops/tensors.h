// Puts the values of the operators' tests on a device, in any type and layout, and compares them.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "tests/ops/values.h"

namespace costvol::test {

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
