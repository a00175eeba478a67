// The bodies of PFM, FLO and NPY files.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "costvol/field.h"
#include "io/source.h"

namespace costvol::io {

/// Calls `visit(value)` in row-major order over a float32 view of two or three axes.
template <class AnyView, class Visit>
void visit_values(const AnyView& field, const Visit& visit) {
  const std::int64_t width = field.shape()[1];
  const std::int64_t step = field.strides()[1];
  const std::int64_t depth = field.rank() == 3 ? field.shape()[2] : 1;
  const std::int64_t inner_step = field.rank() == 3 ? field.strides()[2] : 0;
  for (std::int64_t y = 0; y < field.shape()[0]; ++y) {
    auto* const row = &field.template at<float>(y);
    for (std::int64_t x = 0; x < width; ++x) {
      for (std::int64_t i = 0; i < depth; ++i) visit(row[x * step + i * inner_step]);
    }
  }
}

/// Reads `count` values of type T. Make it before the array, as it refuses a file that is too
/// short.
template <class T>
class FloatReader {
 public:
  FloatReader(Source& source, std::endian order, std::int64_t count)
      : source_(source), order_(order), needed_(count * std::int64_t{sizeof(T)}) {
    if (const std::int64_t left = source.bytes_left().value_or(needed_); left < needed_) {
      fail_for_short_body(left, needed_);
    }
  }

  /// Values that are not finite as floats become NaN.
  void fill(const View& field) {
    visit_values(field, [&](float& to) {
      const T value = next();
      to = std::abs(value) <= FLT_MAX ? static_cast<float>(value)
                                      : std::numeric_limits<float>::quiet_NaN();
    });
  }

  T next() {
    const auto slot = static_cast<std::size_t>(done_) / sizeof(T) % block_.size();
    if (slot == 0) {
      const std::int64_t wanted = std::min<std::int64_t>(needed_ - done_, sizeof block_);
      const auto count = static_cast<std::int64_t>(source_.read(block_.data(), wanted));
      if (count < wanted) fail_for_short_body(done_ + count, needed_);
    }
    done_ += sizeof(T);
    if (order_ != std::endian::native) std::ranges::reverse(block_[slot]);
    return std::bit_cast<T>(block_[slot]);
  }

 private:
  Source& source_;
  std::endian order_;
  std::int64_t needed_;
  std::int64_t done_ = 0;
  std::array<std::array<char, sizeof(T)>, 4096> block_{};
};

/// Little-endian, with `no_value` in place of NaN.
inline void append_floats(std::string& bytes, const ConstView& field, float no_value) {
  static_assert(std::endian::native == std::endian::little);
  reserve_more(bytes, element_count(field.shape()) * size_of(field.dtype()));
  const std::size_t before = bytes.size();
  bytes.resize(before + element_count(field.shape()) * sizeof(float));
  char* next = &bytes[before];
  visit_values(field, [&](float value) {
    if (std::isnan(value)) value = no_value;
    std::memcpy(next, &value, sizeof value);
    next += sizeof value;
  });
}

}  // namespace costvol::io
