// The parts that many error messages share.
#pragma once

#include <cstdint>
#include <string>

#include "costvol/message.h"

namespace costvol {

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
