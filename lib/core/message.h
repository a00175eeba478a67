// Builds error messages.
#pragma once

#include <cstdint>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string>

#include "costvol/error.h"

namespace costvol {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class Failure = InvalidArgument, class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Failure(concat(parts...));
}

/// `name` starts with the function that it belongs to: "stereo: range.min".
inline void require_between(const char* name, std::int64_t value, std::int64_t low,
                            std::int64_t high) {
  if (value < low || value > high) {
    fail(name, " is ", value, "; it must be from ", low, " to ", high);
  }
}

inline std::string mebibytes(std::int64_t bytes) {
  return concat(std::fixed, std::setprecision(1), static_cast<double>(bytes) / (1 << 20), " MiB");
}

}  // namespace costvol
