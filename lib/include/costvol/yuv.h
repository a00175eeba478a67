// Colour from the YUV formats that camera drivers deliver.
#pragma once

#include <array>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

/// Each is uint8, in the shape that OpenCV gives it, with an even width and any strides.
enum class YuvFormat {
  yuyv,  ///< (height, width, 2): Y, and U and V in turn.
  uyvy,  ///< The same, with Y second.
  nv12,  ///< (1.5 height, width): the rows of Y, and then half as many with U and V in turn.
  nv21,  ///< The same, with V first.
};
constexpr auto names_of(YuvFormat /*any*/) { return std::array{"yuyv", "uyvy", "nv12", "nv21"}; }

/// (height, width, 3) of the picture in `yuv`. Throws InvalidArgument if it has no such format.
Dims rgb_shape(const ConstView& yuv, YuvFormat format);

/// Converts by BT.601, with Y from 16 to 235. `rgb` is uint8, and on the same device. The bits are
/// the same on every device. On a GPU it only enqueues work.
///
/// The pipelines do this themselves if their DepthOptions have a `yuv` format.
void yuv_to_rgb(const Context& context, const ConstView& yuv, YuvFormat format, const View& rgb);
/// The same into a new array.
Array rgb_of(const Context& context, const ConstView& yuv, YuvFormat format);

}  // namespace costvol
#pragma GCC visibility pop
