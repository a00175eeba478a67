// The rules for a stereo call's arguments. `caller` starts each message.
#pragma once

#include <cstdint>

#include "costvol/stereo.h"

namespace costvol::stereo {

void check_image_size(const char* caller, std::int64_t height, std::int64_t width);
void check_pair(const char* caller, const Context& context, const ConstView& left,
                const ConstView& right);
void check_outputs(const Context& context, const ConstView& left, const ConstView& right,
                   const StereoOutputs& outputs);

}  // namespace costvol::stereo
