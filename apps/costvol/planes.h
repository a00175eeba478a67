// Images as the operators take them.
#pragma once

#include <optional>

#include "costvol/array.h"

namespace costvol::cli {

/// Grey or RGB: an image's channels without alpha.
int colour_count(const ConstView& image);

/// Two images as (1, C, H, W) on the context's device, with 1 for white. They are float64, so that
/// a reported figure does not depend on the device.
struct PlanePair {
  /// For host images (H, W, channels) of one size. If only one has colour, it turns grey.
  PlanePair(const Context& context, const ConstView& first_image, const ConstView& second_image,
            std::optional<float> given_white_level);

  Array first;
  Array second;
  float white_level;  ///< Of the first image.
};

/// The first element of a float64 array on any device.
double value_of(const Context& context, const Array& result);

}  // namespace costvol::cli
