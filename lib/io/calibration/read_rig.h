// `read_rig` for files that are already in memory.
#pragma once

#include <string>

#include "costvol/rig.h"

namespace costvol::calibration {

struct RigFile {
  std::string name;
  std::string text;
};

StereoRig parse_rig(const RigFile& file, const RigOptions& options);
StereoRig parse_rig(const RigFile& file, const RigFile& other_file, const RigOptions& options);

}  // namespace costvol::calibration
