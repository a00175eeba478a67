// Pictures of disparity and flow, with legends. In spite of their namespace, they need no OpenCV.
#pragma once

#include <optional>

#include "costvol/array.h"
#include "costvol/stereo.h"

#pragma GCC visibility push(default)
namespace costvol::opencv {

/// Colours a host disparity map from blue at the range's minimum to red at its maximum, with black
/// for no value and a labelled scale below. Gives uint8 RGB.
Array draw_disparity(const ConstView& disparity, DisparityRange range);

/// Colours a host flow field by Middlebury's wheel: the hue is the direction, and the colour is
/// full at a length of `max_flow` pixels. Longer vectors are darker, no value is black, and a
/// legend stands below. The default is a round figure that holds 99 % of the vectors. Gives uint8
/// RGB.
Array draw_flow(const ConstView& flow, std::optional<float> max_flow = std::nullopt);

}  // namespace costvol::opencv
#pragma GCC visibility pop
