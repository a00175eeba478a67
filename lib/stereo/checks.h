// The rules for a stereo call's arguments.
#pragma once

#include <cstdint>

#include <array>

#include "costvol/stereo.h"
#include "kernels/common/raster.h"
#include "matching/checks.h"

namespace costvol::stereo {

/// Gives the size of its images.
Size check_volume(const Context& context, const MatchingVolume& volume, DisparityRange range);
/// The images that come with a volume of `size`.
void check_guides(const Context& context, Size size, const ConstView& left, const ConstView& right);

/// `inputs` are the two images and a volume, of which some may be absent.
void check_outputs(const Context& context, Size size, const std::array<ConstView, 3>& inputs,
                   const StereoOutputs& outputs);

}  // namespace costvol::stereo
