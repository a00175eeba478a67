// Assertions.
#pragma once

#include <gmock/gmock.h>

#include <bit>
#include <string>

#include "costvol/error.h"
#include "tests/support/grid.h"

namespace costvol::test {

/// Compares bits, so NaN equals NaN and 0 differs from -0.
template <class T>
testing::AssertionResult same_bits(const reference::Grid<T>& actual,
                                   const reference::Grid<T>& expected) {
  if (actual.width != expected.width || actual.height != expected.height) {
    return testing::AssertionFailure() << "the sizes differ";
  }
  for (int y = 0; y < actual.height; ++y) {
    for (int x = 0; x < actual.width; ++x) {
      bool same = actual(x, y) == expected(x, y);
      if constexpr (std::is_same_v<T, float>) {
        same = std::bit_cast<std::uint32_t>(actual(x, y)) ==
               std::bit_cast<std::uint32_t>(expected(x, y));
      }
      if (same) continue;
      return testing::AssertionFailure()
             << "at (" << x << ", " << y << ") of " << actual.width << "x" << actual.height << ": "
             << testing::PrintToString(actual(x, y)) << ", not "
             << testing::PrintToString(expected(x, y));
    }
  }
  return testing::AssertionSuccess();
}

/// The message of the `Failure` that `call` throws.
template <class Failure = InvalidArgument, class Call>
std::string error_from(const Call& call) {
  try {
    call();
  } catch (const Failure& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace costvol::test
