#include "tests/ops/tensors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <sstream>
#include <utility>

#include "core/element_type.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

// Calls `visit(index, offset)` for each element of a view, in row-major order.
template <class Visit>
void for_each_offset(const ConstView& view, const Visit& visit) {
  const Dims& shape = view.shape();
  const std::int64_t count = element_count(shape);
  const int last = view.rank() - 1;
  for (std::int64_t row = 0; row < count; row += shape[last]) {
    const Dims at = indices_of(row, shape);
    const std::int64_t first =
        std::inner_product(at.begin(), at.end(), view.strides().begin(), std::int64_t{0});
    for (std::int64_t i = 0; i < shape[last]; ++i) visit(row + i, first + i * view.strides()[last]);
  }
}

// The fastest first.
std::vector<int> axis_order(int rank, Layout layout, Random& random) {
  std::vector<int> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (rank == 1) return order;
  if (layout == Layout::channels_last) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  if (layout == Layout::transposed) std::swap(order[0], order[1]);
  for (int i = 1; i < rank && layout == Layout::scattered; ++i) {
    std::swap(order[i], order[random.between(0, i)]);
  }
  return order;
}

double tolerance(DType dtype, double slack) {
  if (dtype == DType::float16) return 2e-3;
  if (dtype == DType::bfloat16) return 2e-2;
  return slack * (dtype == DType::float32 ? 1e-5 : 1e-13);
}

testing::AssertionResult within(const Array& actual, const Array& expected, double bound) {
  if (actual.shape() != expected.shape()) {
    return testing::AssertionFailure()
           << to_string(actual.shape()) << " is not " << to_string(expected.shape());
  }
  const auto found = values_of(actual);
  const auto wanted = values_of(expected);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::abs(found[i] - wanted[i]) <= bound ||
        (std::isnan(found[i]) && std::isnan(wanted[i]))) {
      continue;
    }
    return testing::AssertionFailure()
           << "at " << to_string(indices_of(static_cast<std::int64_t>(i), actual.shape())) << " of "
           << to_string(actual.shape()) << ": " << found[i] << ", not " << wanted[i] << " within "
           << bound;
  }
  return testing::AssertionSuccess();
}

}  // namespace

ConstView last_item(const ConstView& batch, std::int64_t count) {
  Dims shape = batch.shape();
  Dims strides = batch.strides();
  const ConstView last = batch.slice(0, shape[0] - 1, shape[0]);
  shape[0] = count;
  strides[0] = 0;
  return {last.data(), last.dtype(), shape, strides, last.device()};
}

Array read_npy(const std::filesystem::path& path) {
  const std::string bytes = contents_of(path);
  if (bytes.find("'<f4', 'fortran_order': False") == std::string::npos) {
    throw std::runtime_error("cannot read " + path.string());
  }
  std::istringstream sizes(bytes.substr(bytes.find("'shape': (") + 10, 64));
  Dims shape;
  for (std::int64_t size = 0; sizes >> size; sizes.ignore()) shape.push_back(size);
  std::vector<float> floats(element_count(shape));
  std::memcpy(floats.data(), &bytes.at(bytes.size() - 4 * floats.size()), 4 * floats.size());
  Array array(DType::float64, shape);
  std::ranges::copy(floats, values_of(array).begin());
  return array;
}

Placed::Placed(const Context& context, const Array& values, DType dtype, Layout layout, int seed)
    : context_(context) {
  Random random(seed);
  const Dims& sizes = values.shape();
  Dims steps = sizes;
  std::int64_t extent = 1;
  first_ = layout == Layout::unaligned ? 1 : 0;
  for (const int axis : axis_order(sizes.rank(), layout, random)) {
    const bool is_scattered = layout == Layout::scattered;
    const int gap = is_scattered && random.one_in(4) ? 2 : 1;
    const int margin =
        layout == Layout::sliced && axis >= sizes.rank() - 3 ? random.pick({0, 1, 2, 8}) : 0;
    steps[axis] = extent * gap;
    first_ += extent * margin;
    if (is_scattered && random.one_in(4)) {
      first_ += (sizes[axis] - 1) * steps[axis];
      steps[axis] = -steps[axis];
    }
    extent *= gap * sizes[axis] + 2 * margin;
  }

  const Array host(dtype, {extent + (layout == Layout::unaligned ? 1 : 0)});
  const auto view_in = [&](const Array& storage) {
    return View(static_cast<char*>(storage.data()) + first_ * size_of(dtype), dtype, sizes, steps,
                storage.device());
  };
  with_float_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    T* const data = static_cast<T*>(host.data());
    const auto source = values_of(values);
    std::fill_n(data, host.shape()[0], from_double<T>(kNaN));
    for_each_offset(view_in(host), [&](auto index, auto offset) {
      data[first_ + offset] = from_double<T>(source[index]);
    });
  });
  storage_ = copy_to(context, host, context.device());
  View::operator=(view_in(storage_));
}

Array Placed::values() const {
  const Array host = copy_to(context_, storage_, Device::cpu());
  Array result(DType::float64, shape());
  with_float_type(dtype(), [&](auto zero) {
    using T = decltype(zero);
    T* const data = static_cast<T*>(host.data());
    const auto target = values_of(result);
    for_each_offset(*this, [&](auto index, auto offset) {
      target[index] = to_double(std::exchange(data[first_ + offset], from_double<T>(kNaN)));
    });
    EXPECT_TRUE(std::all_of(data, data + host.shape()[0], [](T value) {
      return std::isnan(to_double(value));
    })) << "something outside the view was written";
  });
  return result;
}

testing::AssertionResult is_close(const Array& actual, const Array& expected, DType dtype,
                                  double slack) {
  double largest = 0;
  for (const double value : values_of(expected)) largest = std::fmax(largest, std::abs(value));
  return within(actual, expected, tolerance(dtype, slack) * largest);
}

testing::AssertionResult same_values(const Array& actual, const Array& expected) {
  return within(actual, expected, 0);
}

}  // namespace costvol::test
