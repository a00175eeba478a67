#include "images.h"

#include "costvol/field.h"
#include "costvol/photometric_check.h"
#include "modules/loading.h"

namespace costvol::cli {

const ImageModule* image_module(const std::string& path) {
  if (!has_module("images")) return nullptr;
  return reinterpret_cast<decltype(&costvol_images_module)>(load_module("images", path))();
}

Array load_image(const std::string& path) {
  const ImageModule* const module = has_built_in_format(path) ? nullptr : image_module(path);
  return module != nullptr ? module->read_image(path) : read_image(path);
}

std::string size_mismatch(const std::string& first_name, const ConstView& first,
                          const std::string& second_name, const ConstView& second) {
  if (size_text(first) == size_text(second)) return "";
  return concat(first_name, " is ", size_text(first), " and ", second_name, " is ",
                size_text(second), "; the images must be the same size");
}

Array in_colour(const Context& context, const Array& image, std::optional<BayerPattern> pattern) {
  if (!pattern) return image;
  bool is_grey = true;
  for (int c = 1; c < colour_count(image); ++c) {
    for_pixels(image, [&](std::int64_t x, std::int64_t y) {
      is_grey = is_grey && image.number(y, x, c) == image.number(y, x, 0);
    });
  }
  if (!is_grey) fail("--bayer: the images are in colour already");
  return demosaiced(context, image.slice(2, 0, 1), *pattern);
}

ImageFiles::ImageFiles(const std::string& first_path, const std::string& second_path)
    : first(load_image(first_path)), second(load_image(second_path)) {
  if (const std::string error = size_mismatch(first_path, first, second_path, second);
      !error.empty())
    fail(error);
}

}  // namespace costvol::cli
