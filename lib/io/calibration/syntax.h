// From a calibration file's bytes to its entries.
#pragma once

#include "io/calibration/entries.h"

namespace costvol::calibration {

/// A key that marks KITTI's lines, whose P1 and P2 are not OpenCV's.
inline constexpr const char* kKittiSyntax = ":kitti";

/// Recognises YAML, JSON, XML, NumPy's archives, and the kinds of text that have a key on each
/// line.
Entries parse_entries(std::string_view bytes);

Entries parse_yaml(std::string_view text);
/// Only the small arrays of numbers.
Entries parse_npz(std::string_view bytes);

}  // namespace costvol::calibration
