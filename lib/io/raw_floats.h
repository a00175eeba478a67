// The bodies of PFM, FLO and NPY files.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "core/message.h"
#include "costvol/view.h"

namespace costvol::io {

template <class T>
void check_body_length(std::string_view body, std::int64_t count) {
  const std::size_t needed = static_cast<std::size_t>(count) * sizeof(T);
  if (body.size() < needed) {
    fail<FileError>("the file ends early: it has ", body.size(), " of ", needed, " bytes of data");
  }
}

/// Calls `visit(value)` along row `y` of a float32 view of two or three axes.
template <class AnyView, class Visit>
void visit_row(const AnyView& field, std::int64_t y, const Visit& visit) {
  const std::int64_t depth = field.rank() == 3 ? field.shape()[2] : 1;
  for (std::int64_t x = 0; x < field.shape()[1]; ++x) {
    for (std::int64_t i = 0; i < depth; ++i) visit(field.template at<float>(y, x, i));
  }
}

/// Fills a field row by row from values of type T. Any that are not finite become NaN.
template <class T>
void read_floats(std::string_view body, std::endian order, const View& field) {
  const char* next = body.data();
  for (std::int64_t y = 0; y < field.shape()[0]; ++y) {
    visit_row(field, y, [&](float& to) {
      std::array<char, sizeof(T)> bytes{};
      std::memcpy(bytes.data(), std::exchange(next, next + sizeof(T)), sizeof(T));
      if (order != std::endian::native) std::ranges::reverse(bytes);
      const auto value = static_cast<float>(std::bit_cast<T>(bytes));
      to = std::isfinite(value) ? value : std::numeric_limits<float>::quiet_NaN();
    });
  }
}

/// Appends one row, little-endian, with `no_value` in place of NaN.
inline void append_floats(std::string& bytes, const ConstView& field, std::int64_t y,
                          float no_value) {
  static_assert(std::endian::native == std::endian::little);
  visit_row(field, y, [&](float value) {
    if (std::isnan(value)) value = no_value;
    bytes.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
  });
}

}  // namespace costvol::io
