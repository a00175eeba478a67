#include "tests/ops/values.h"

#include <algorithm>

namespace costvol::test {

Array Random::values(const Dims& shape, DType dtype) {
  Array array(DType::float64, shape);
  with_float_type(dtype, [&](auto zero) {
    for (double& value : values_of(array)) {
      value = to_double(from_double<decltype(zero)>(real(-1, 1)));
    }
  });
  return array;
}

std::span<double> values_of(const Array& values) {
  return {static_cast<double*>(values.data()),
          static_cast<std::size_t>(element_count(values.shape()))};
}

Array filled(const Dims& shape, double value) {
  Array array(DType::float64, shape);
  std::ranges::fill(values_of(array), value);
  return array;
}

Array poisoned(const Dims& shape) { return filled(shape, kNaN); }

Dims indices_of(std::int64_t index, const Dims& shape) {
  Dims indices = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    indices[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return indices;
}

}  // namespace costvol::test
