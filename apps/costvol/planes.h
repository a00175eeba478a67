// Images as the operators take them.
#pragma once

#include <array>
#include <optional>

#include "costvol/array.h"

namespace costvol::cli {

/// Grey or RGB: an image's channels without alpha.
int colour_count(const ConstView& image);

using WhiteLevels = std::array<float, 2>;
/// What the matchers take for white in two host images.
WhiteLevels matchers_white_levels(const Context& context, const ConstView& first,
                                  const ConstView& second, std::optional<float> given);

/// Two images as (1, C, H, W) on the context's device, with 1 for white. They are float64, so that
/// a reported figure does not depend on the device.
struct PlanePair {
  enum class NotFinite { kept, black };

  /// For host images (H, W, channels) of one size. If only one has colour, it turns grey.
  PlanePair(const Context& context, const ConstView& first_image, const ConstView& second_image,
            const WhiteLevels& whites, NotFinite not_finite);

  Array first;
  Array second;
};

/// The first element of a float64 array on any device.
double value_of(const Context& context, const Array& result);

}  // namespace costvol::cli
