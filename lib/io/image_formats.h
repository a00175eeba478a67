// Tells image formats by their first bytes, whether or not costvol can read them.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace costvol::io {

struct ImageFormat {
  std::string_view name;
  /// No decoder is tried. A camera's raw file may pose as a TIFF of its small preview.
  bool is_refused = false;
};

/// `start` is what `Source::start` gives.
std::optional<ImageFormat> image_format_of(std::string_view start);

/// Whether it is a regular file that starts as an image does. False if it is empty or unreadable.
bool looks_like_image(const std::filesystem::path& path);

}  // namespace costvol::io
