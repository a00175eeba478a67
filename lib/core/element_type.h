// From a DType to its C++ type.
#pragma once

#include <cstdint>

#include "costvol/view.h"

namespace costvol {

/// Calls `work` with a zero of the type's elements.
template <class Work>
void with_element_type(DType dtype, const Work& work) {
  if (dtype == DType::uint8) return work(std::uint8_t{});
  if (dtype == DType::uint16) return work(std::uint16_t{});
  if (dtype == DType::float32) return work(float{});
  return work(double{});
}

}  // namespace costvol
