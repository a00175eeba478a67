#include "costvol/image_size.h"

#include <climits>

#include "core/message.h"

namespace costvol {

ImageSize image_size(const ConstView& image) {
  const Dims& shape = image.shape();
  if (shape.rank() < 2 || shape[0] > INT_MAX || shape[1] > INT_MAX) {
    fail("image_size: image has shape ", to_string(shape), "; it must start with height and width");
  }
  return {static_cast<int>(shape[1]), static_cast<int>(shape[0])};
}

std::string to_string(ImageSize size) { return concat(size.width, "x", size.height); }

}  // namespace costvol
