// The module for the image formats that only costvol::opencv has.
#pragma once

#include "costvol/opencv.h"

namespace costvol::cli {

struct ImageModule {
  decltype(&opencv::read_image) read_image;
  decltype(&opencv::write_picture) write_picture;
  decltype(&opencv::check_picture_extension) check_picture_extension;
};

}  // namespace costvol::cli

extern "C" [[gnu::visibility("default")]] const costvol::cli::ImageModule* costvol_images_module();
