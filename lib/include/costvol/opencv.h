// What OpenCV adds: more image formats, and pictures. Link costvol::opencv for these.
#pragma once

#include <filesystem>
#include <optional>

#include "costvol/array.h"
#include "costvol/io.h"
#include "costvol/stereo.h"

#pragma GCC visibility push(default)
namespace costvol::opencv {

/// As `costvol::read_image`, and also TIFF (in a build with libtiff), BMP and whatever else OpenCV
/// decodes. Float files stay float. OpenCV may print its own complaint about a damaged file.
Array read_image(const std::filesystem::path& path);

/// Colours a host disparity map from blue at the range's minimum to red at its maximum, with black
/// for no value and a labelled scale below. Gives uint8 RGB.
Array draw_disparity(const ConstView& disparity, DisparityRange range);

/// Colours a host flow field by Middlebury's wheel: the hue is the direction, and the colour is
/// full at a length of `max_flow` pixels. Longer vectors are darker, no value is black, and a
/// legend stands below. The default is a round figure that holds 99 % of the vectors. Gives uint8
/// RGB.
Array draw_flow(const ConstView& flow, std::optional<float> max_flow = std::nullopt);

/// Writes uint8 RGB in the format that the extension names.
void write_picture(const std::filesystem::path& path, const ConstView& picture,
                   FileBatch* batch = nullptr);
/// Throws now unless `write_picture` knows the extension.
void check_picture_extension(const std::filesystem::path& path);

}  // namespace costvol::opencv
#pragma GCC visibility pop
