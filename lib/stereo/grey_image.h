// Host grey images at two scales, for looking at a pair before it is matched.
#pragma once

#include "core/host_vector.h"
#include "kernels/image.h"

namespace costvol::stereo {

struct GreyImage {
  kernels::Size size;
  HostVector<kernels::Grey> pixels;

  explicit GreyImage(kernels::Size image_size) : size(image_size), pixels(size.area()) {}

  const kernels::Grey* row(int y) const { return pixels.data() + std::int64_t{y} * size.width; }
  kernels::Grey* row(int y) { return pixels.data() + std::int64_t{y} * size.width; }
  ConstView view() const { return {pixels.data(), {size.height, size.width}}; }
};

struct GreyPair {
  GreyImage left;
  GreyImage right;
};

struct PairPyramid {
  GreyPair full;
  kernels::Size block;  ///< A coarse pixel is the mean of this many full ones.
  GreyPair coarse;
  double negative_share;  ///< Of the pixels, which grey cannot hold.
};

PairPyramid build_pyramid(const Context& context, const ConstView& left, const ConstView& right);

}  // namespace costvol::stereo
