// The size of an image, in pixels.
#pragma once

#include <string>

#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

struct ImageSize {
  int width = 0;
  int height = 0;

  friend constexpr bool operator==(ImageSize a, ImageSize b) {
    return a.width == b.width && a.height == b.height;
  }
  friend constexpr bool operator!=(ImageSize a, ImageSize b) { return !(a == b); }
};

/// Of a view whose first axes are height and width.
ImageSize image_size(const ConstView& image);
/// "1242x375".
std::string to_string(ImageSize size);

}  // namespace costvol
#pragma GCC visibility pop
