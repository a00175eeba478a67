// The parser behind `read_poses`.
#pragma once

#include "costvol/poses.h"

namespace costvol::io {

/// Throws FileError, with the cause alone.
Poses parse_poses(std::string_view text);

}  // namespace costvol::io
