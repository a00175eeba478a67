#include "images.h"

const costvol::cli::ImageModule* costvol_images_module() {
  namespace opencv = costvol::opencv;
  static constexpr costvol::cli::ImageModule kModule{opencv::read_image, opencv::write_picture,
                                                     opencv::check_picture_extension};
  return &kModule;
}
