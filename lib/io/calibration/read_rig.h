// `read_rig` for files that are already in memory.
#pragma once

#include <functional>
#include <string>

#include "costvol/rig.h"

namespace costvol::calibration {

struct RigFile {
  std::string name;
  std::string bytes;
};

/// There are one or two `files`. `beside` gives the bytes of another file that they name.
StereoRig parse_rig(const std::vector<RigFile>& files, const RigOptions& options,
                    const std::function<std::string(const std::string& name)>& beside);

}  // namespace costvol::calibration
