// The command's input images, with or without OpenCV in the build.
#pragma once

#include <string>

#include "costvol/array.h"

namespace costvol::cli {

Array load_image(const std::string& path);

/// The error for images of two sizes, or else nothing.
std::string size_mismatch(const std::string& first_name, const ConstView& first,
                          const std::string& second_name, const ConstView& second);

struct ImagePair {
  /// Throws, with both names, unless the images are of one size.
  ImagePair(const std::string& first_path, const std::string& second_path);

  Array first;
  Array second;
};

}  // namespace costvol::cli
