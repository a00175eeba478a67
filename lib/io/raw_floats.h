// The bodies of PFM and NPY files.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>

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

/// Fills a map row by row from values of type T. Any that are not finite become NaN.
template <class T>
void read_floats(std::string_view body, std::endian order, const View& map) {
  const char* next = body.data();
  for (std::int64_t y = 0; y < map.shape()[0]; ++y) {
    for (std::int64_t x = 0; x < map.shape()[1]; ++x, next += sizeof(T)) {
      std::array<char, sizeof(T)> bytes{};
      std::memcpy(bytes.data(), next, sizeof(T));
      if (order != std::endian::native) std::ranges::reverse(bytes);
      const auto value = static_cast<float>(std::bit_cast<T>(bytes));
      map.at<float>(y, x) = std::isfinite(value) ? value : std::numeric_limits<float>::quiet_NaN();
    }
  }
}

/// Appends one row, little-endian, with `no_value` in place of NaN.
inline void append_floats(std::string& bytes, const ConstView& map, std::int64_t y,
                          float no_value) {
  static_assert(std::endian::native == std::endian::little);
  for (std::int64_t x = 0; x < map.shape()[1]; ++x) {
    const float value = std::isnan(map.at<float>(y, x)) ? no_value : map.at<float>(y, x);
    bytes.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
  }
}

}  // namespace costvol::io
