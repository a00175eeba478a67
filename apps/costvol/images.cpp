#include "images.h"

#include "costvol/field.h"
#include "costvol/opencv.h"

namespace costvol::cli {

Array load_image(const std::string& path) {
  if constexpr (COSTVOL_WITH_OPENCV != 0) {
    return opencv::read_image(path);
  } else {
    return read_image(path);
  }
}

std::string size_mismatch(const std::string& first_name, const ConstView& first,
                          const std::string& second_name, const ConstView& second) {
  if (size_text(first) == size_text(second)) return "";
  return concat(first_name, " is ", size_text(first), " and ", second_name, " is ",
                size_text(second), "; the images must be the same size");
}

ImagePair::ImagePair(const std::string& first_path, const std::string& second_path)
    : first(load_image(first_path)), second(load_image(second_path)) {
  if (const std::string error = size_mismatch(first_path, first, second_path, second);
      !error.empty())
    fail(error);
}

}  // namespace costvol::cli
