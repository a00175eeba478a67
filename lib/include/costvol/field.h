// Reads a disparity map or a flow field alike. Both are float32, in host memory.
#pragma once

#include <cmath>

#include "costvol/message.h"
#include "costvol/view.h"

namespace costvol {

inline bool is_flow(const ConstView& field) { return field.rank() == 3; }

/// "1242x375", for any image or field.
inline std::string size_text(const ConstView& field) {
  return concat(field.shape()[1], "x", field.shape()[0]);
}
/// "a 1242x375 flow field".
inline std::string describe_field(const ConstView& field) {
  return concat("a ", size_text(field), is_flow(field) ? " flow field" : " disparity map");
}

/// A flow, or a disparity as `u`.
struct FieldValue {
  double u;
  double v;

  bool has_value() const { return std::isfinite(u) && std::isfinite(v); }
  double length() const { return v == 0 ? std::abs(u) : std::sqrt(u * u + v * v); }
  FieldValue operator-(const FieldValue& other) const { return {u - other.u, v - other.v}; }
};

/// Unchecked, as `ConstView::at` is.
inline FieldValue value_at(const ConstView& field, std::int64_t x, std::int64_t y) {
  return {field.at<float>(y, x), is_flow(field) ? field.at<float>(y, x, 1) : 0};
}

/// Calls `visit(x, y)` for each pixel of any image or field, row by row.
template <class Visit>
void for_pixels(const ConstView& field, const Visit& visit) {
  for (std::int64_t y = 0; y < field.shape()[0]; ++y) {
    for (std::int64_t x = 0; x < field.shape()[1]; ++x) visit(x, y);
  }
}

inline void set_value(const View& field, std::int64_t x, std::int64_t y, FieldValue value) {
  field.at<float>(y, x) = static_cast<float>(value.u);
  if (is_flow(field)) field.at<float>(y, x, 1) = static_cast<float>(value.v);
}

inline constexpr FieldValue kNoValue{NAN, NAN};

}  // namespace costvol
