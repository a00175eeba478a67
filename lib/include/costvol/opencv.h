// What OpenCV adds: more image formats. Link costvol::opencv for these.
#pragma once

#include <filesystem>

#include "costvol/array.h"
#include "costvol/io.h"
#include "costvol/pictures.h"

#pragma GCC visibility push(default)
namespace costvol::opencv {

/// As `costvol::read_image`, and also TIFF (in a build with libtiff), BMP and whatever else OpenCV
/// decodes. Float files stay float. OpenCV may print its own complaint about a damaged file.
Array read_image(const std::filesystem::path& path);

/// Writes uint8 RGB in the format that the extension names.
void write_picture(const std::filesystem::path& path, const ConstView& picture,
                   FileBatch* batch = nullptr);
/// Throws now unless `write_picture` knows the extension.
void check_picture_extension(const std::filesystem::path& path);

}  // namespace costvol::opencv
#pragma GCC visibility pop
