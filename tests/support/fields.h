// Tiny fields and masks, written out row by row, and the contents of arrays for comparing.
#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "costvol/io.h"

namespace costvol::test {

inline constexpr float kNone = NAN;
using Rows = std::vector<std::vector<float>>;

template <class T>
Array array_of(const Rows& rows, const Dims& shape) {
  Array array(dtype_of<T>(), shape);
  auto* next = static_cast<T*>(array.data());
  for (const auto& row : rows) {
    for (const float value : row) *next++ = static_cast<T>(value);
  }
  return array;
}

inline Array disparity_of(const Rows& rows) {
  return array_of<float>(rows, {std::ssize(rows), std::ssize(rows[0])});
}
/// Each row has u and v in turn.
inline Array flow_of(const Rows& rows) {
  return array_of<float>(rows, {std::ssize(rows), std::ssize(rows[0]) / 2, 2});
}
inline Array mask_of(const Rows& rows) {
  return array_of<std::uint8_t>(rows, {std::ssize(rows), std::ssize(rows[0])});
}

inline std::string bytes_of(const Context& context, const ConstView& view) {
  const Array dense = copy_to(context, view, Device::cpu());
  return {static_cast<const char*>(dense.data()),
          static_cast<std::size_t>(element_count(view.shape()) * size_of(view.dtype()))};
}

template <class T = float>
std::vector<T> elements_of(const Array& array) {
  const auto* const first = static_cast<const T*>(array.data());
  return {first, first + element_count(array.shape())};
}

/// Writes an 8-bit image or a field, and the folders on its way.
inline void put(const std::filesystem::path& path, const ConstView& data) {
  std::filesystem::create_directories(path.parent_path());
  if (data.dtype() == DType::uint8) return write_png(path, data);
  static_cast<void>((data.rank() == 3 ? write_flow : write_disparity)(path, data, nullptr));
}

}  // namespace costvol::test
