// Colour from a Bayer mosaic, by the gradient-corrected filters of Malvar, He and Cutler (2004).
#pragma once

#include <optional>

#include "costvol/bayer.h"
#include "kernels/common/image.h"

namespace costvol {

inline constexpr int kMosaicRadius = 2;

struct Mosaic {
  Mosaic(const SourceImage& samples, BayerPattern pattern)
      : image(samples),
        red{pattern == BayerPattern::bggr || pattern == BayerPattern::grbg ? 1 : 0,
            pattern == BayerPattern::bggr || pattern == BayerPattern::gbrg ? 1 : 0} {}

  /// Mirrors about the outermost pixel, which keeps a neighbour's colour.
  COSTVOL_HOST_DEVICE static int mirrored(int index, int length) {
    return clamped(index < 0        ? -index
                   : index < length ? index
                                    : 2 * (length - 1) - index,
                   0, length - 1);
  }

  SourceImage image;
  Offset red;  ///< Of the red pixel in each 2x2.
};

struct MosaicColour {
  float red;
  float green;
  float blue;
};

/// `at(dx, dy)` gives the samples around a pixel. Whole samples give whole results.
template <class At>
COSTVOL_HOST_DEVICE MosaicColour interpolate_colour(const At& at, bool is_red_row,
                                                    bool is_red_column, bool is_whole) {
  const float own = at(0, 0);
  const float across = at(-1, 0) + at(1, 0);
  const float down = at(0, -1) + at(0, 1);
  const float far_across = at(-2, 0) + at(2, 0);
  const float far_down = at(0, -2) + at(0, 2);
  const float corners = (at(-1, -1) + at(1, -1)) + (at(-1, 1) + at(1, 1));
  // An overshoot at an edge could raise the white level, so nothing leaves its neighbours' range.
  float lowest = own;
  float highest = own;
  for (int i = 0; i < 9; ++i) {
    lowest = smaller(lowest, at(i % 3 - 1, i / 3 - 1));
    highest = larger(highest, at(i % 3 - 1, i / 3 - 1));
  }
  const auto of_sixteenths = [&](float sum) {
    const float value = clamped(sum * 0.0625F, lowest, highest);
    return is_whole ? rintf(value) : value;
  };

  const bool is_green = is_red_row != is_red_column;
  // The colour that the pixel's row has besides green, and the one that it lacks.
  const float in_row =
      is_green ? of_sixteenths(10 * own + 8 * across - 2 * (far_across + corners) + far_down) : own;
  const float lacking =
      of_sixteenths(is_green ? 10 * own + 8 * down - 2 * (far_down + corners) + far_across
                             : 12 * own + 4 * corners - 3 * (far_across + far_down));
  const float green =
      is_green ? own : of_sixteenths(8 * own + 4 * (across + down) - 2 * (far_across + far_down));
  return {is_red_row ? in_row : lacking, green, is_red_row ? lacking : in_row};
}

struct DemosaicArgs {
  Mosaic mosaic;
  SourceImage rgb;  ///< It is written, and has the mosaic's type.
};

void interpolate_mosaic(const Cpu& cpu, const DemosaicArgs& args);
void interpolate_mosaic(const Cuda& cuda, const DemosaicArgs& args);

/// As `convert_image` of the interpolated image, which is never stored.
void convert_mosaic(const Cpu& cpu, const ConvertImageArgs& args, BayerPattern pattern);
void convert_mosaic(const Cuda& cuda, const ConvertImageArgs& args, BayerPattern pattern);

/// One of the two conversions.
template <class Backend>
void convert_image(const Backend& backend, const ConvertImageArgs& args,
                   std::optional<BayerPattern> pattern) {
  pattern ? convert_mosaic(backend, args, *pattern) : convert_image(backend, args);
}

}  // namespace costvol
