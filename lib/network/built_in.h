// The weights that are compiled in.
#pragma once

#include <string_view>

#include "network/design.h"

namespace costvol::network {

/// The bytes of a weights file, aligned for its numbers.
std::string_view built_in_weights(Task task);

}  // namespace costvol::network
