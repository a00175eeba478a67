#pragma once

#include <map>
#include <string>
#include <string_view>

namespace costvol::calibration {

/// Every value of a YAML text, under its dotted key. A sequence's items are joined by spaces.
std::multimap<std::string, std::string> read_yaml(std::string_view text);

}  // namespace costvol::calibration
