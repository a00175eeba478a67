// Host grey images at two scales, for looking at a pair before it is matched.
#pragma once

#include "core/host_vector.h"
#include "kernels/common/image.h"

namespace costvol::stereo {

struct GreyImage {
  Size size;
  HostVector<Grey> pixels;

  explicit GreyImage(Size image_size) : size(image_size), pixels(size.area()) {}

  const Grey* row(int y) const { return pixels.data() + std::int64_t{y} * size.width; }
  Grey* row(int y) { return pixels.data() + std::int64_t{y} * size.width; }
  ConstView view() const { return {pixels.data(), {size.height, size.width}}; }
};

struct GreyPair {
  GreyImage left;
  GreyImage right;
};

struct PairPyramid {
  GreyPair full;
  Size block;  ///< A coarse pixel is the mean of this many full ones.
  GreyPair coarse;
};

PairPyramid build_pyramid(const Context& context, const ConstView& left, const ConstView& right);

}  // namespace costvol::stereo
