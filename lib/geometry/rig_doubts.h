// What a calibration leaves open, and may have been taken wrongly.
#pragma once

#include <string>
#include <vector>

#include "costvol/rig.h"

namespace costvol::geometry {

/// A warning for each doubt. It names the caller's option that settles it.
std::vector<std::string> doubts_about(const StereoRig& rig, ImageSize images,
                                      const char* lens_option, const char* size_option);

}  // namespace costvol::geometry
