// Decides which value means white in each image of a pair.
#pragma once

#include <array>
#include <optional>

#include "kernels/common/image.h"

namespace costvol::matching {

/// Images of one type share a level. For images on the GPU the levels may refer to `on_device`,
/// two records there that the stream has yet to fill.
std::array<WhiteLevel, 2> find_white_levels(const Context& context, const ConstView& left,
                                            const ConstView& right, std::optional<float> given,
                                            Extremes* on_device);

}  // namespace costvol::matching
