// The command's input images, with or without OpenCV in the build.
#pragma once

#include <optional>
#include <string>

#include "costvol/bayer.h"
#include "modules/images.h"

namespace costvol::cli {

/// Loads it, for the sake of the file at `path`. Null in a build without OpenCV.
const ImageModule* image_module(const std::string& path);

Array load_image(const std::string& path);

/// The error for images of two sizes, or else nothing.
std::string size_mismatch(const std::string& first_name, const ConstView& first,
                          const std::string& second_name, const ConstView& second);

/// A host image in colour, if it is a mosaic. Videos and some files repeat a mosaic in each
/// channel.
Array in_colour(const Context& context, const Array& image, std::optional<BayerPattern> pattern);

struct ImageFiles {
  /// Throws, with both names, unless the images are of one size.
  ImageFiles(const std::string& first_path, const std::string& second_path);

  Array first;
  Array second;
};

}  // namespace costvol::cli
