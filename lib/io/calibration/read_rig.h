// `parse_rig` for files that may name others.
#pragma once

#include <functional>
#include <string>

#include "costvol/rig.h"

namespace costvol::calibration {

/// There are one or two `files`. `beside` gives the bytes of another file that they name.
StereoRig parse_rig(const std::vector<RigText>& files, const RigOptions& options,
                    const std::function<std::string(const std::string& name)>& beside);

}  // namespace costvol::calibration
