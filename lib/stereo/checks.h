// The rules for a stereo call's arguments. `caller` starts each message.
#pragma once

#include <cstdint>

#include <array>

#include "costvol/stereo.h"
#include "kernels/plane.h"

namespace costvol::stereo {

void check_image_size(const char* caller, std::int64_t height, std::int64_t width);
void check_pair(const char* caller, const Context& context, const ConstView& left,
                const ConstView& right);
/// Gives the size of its images.
kernels::Size check_volume(const Context& context, const MatchingVolume& volume,
                           DisparityRange range);
/// The images that come with a volume of `size`.
void check_guides(const Context& context, kernels::Size size, const ConstView& left,
                  const ConstView& right);

/// `inputs` are the two images and a volume, of which some may be absent.
void check_outputs(const Context& context, kernels::Size size,
                   const std::array<ConstView, 3>& inputs, const StereoOutputs& outputs);

}  // namespace costvol::stereo
