// Decides which value means white in each image of a pair.
#pragma once

#include <array>
#include <limits>
#include <optional>

#include "kernels/common/image.h"

namespace costvol::matching {

/// What is white in an image that uses its type's whole range.
inline float full_white(DType dtype) {
  float white = 1;
  with_element_type(dtype, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_integral_v<T>) white = std::numeric_limits<T>::max();
  });
  return white;
}

/// Images of one type share a level. For images on the GPU the levels may refer to `device_peaks`,
/// two floats there that the stream has yet to fill.
std::array<WhiteLevel, 2> find_white_levels(const Context& context, const ConstView& left,
                                            const ConstView& right, std::optional<float> given,
                                            float* device_peaks);

}  // namespace costvol::matching
