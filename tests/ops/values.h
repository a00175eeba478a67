// The values of the operators' cases and references: dense float64 arrays on the host.
#pragma once

#include <limits>
#include <random>
#include <span>
#include <vector>

#include "core/element_type.h"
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

template <class T>
T from_double(double value) {
  return T(static_cast<RealFor<T>>(value));
}

template <class T>
double to_double(T value) {
  return static_cast<RealFor<T>>(value);
}

struct Results {
  Array out;
  /// In the order of the inputs. Those that have none are absent, or left off the end.
  std::vector<Array> gradients;
  /// How many times the usual error is allowed, in float32 and float64.
  double out_slack = 1;
  double gradient_slack = 1;
};

}  // namespace costvol::test
