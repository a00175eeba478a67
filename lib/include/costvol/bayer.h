// Colour from a sensor's raw mosaic.
#pragma once

#include <array>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

/// The colours of an image's top left 2x2 pixels, row by row, as ROS and V4L2 name them.
enum class BayerPattern { rggb, bggr, grbg, gbrg };
constexpr auto names_of(BayerPattern /*any*/) { return std::array{"rggb", "bggr", "grbg", "gbrg"}; }

/// Interpolates a `mosaic` of one channel to `rgb`, which is (height, width, 3) of the same type
/// and on the same device. The bits are the same on every device. On a GPU it only enqueues work.
///
/// The matchers do this themselves if their options have a `bayer` pattern.
void demosaic(const Context& context, const ConstView& mosaic, BayerPattern pattern,
              const View& rgb);
/// The same into a new array.
Array demosaiced(const Context& context, const ConstView& mosaic, BayerPattern pattern);

}  // namespace costvol
#pragma GCC visibility pop
