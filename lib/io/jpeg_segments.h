// What a JPEG says of itself in its application segments. Errors are FileError, with the cause
// alone.
#pragma once

#include <string_view>
#include <vector>

namespace costvol::io {

/// EXIF's orientation, from 1 for upright to 8.
int exif_orientation(std::string_view jpeg);

/// The full-size views of a multi-picture file (CIPA DC-007), from the left. A plain JPEG has none.
std::vector<std::string_view> mpo_views(std::string_view jpeg);

struct JpsLayout {
  bool is_top_bottom = false;
  bool is_left_first = false;  ///< The format was made for looking cross-eyed.
};
JpsLayout jps_layout(std::string_view jpeg);

}  // namespace costvol::io
