// The colours that stand for values in pictures.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "costvol/array.h"
#include "costvol/stereo.h"

#pragma GCC visibility push(default)
namespace costvol {

using Rgb = std::array<std::uint8_t, 3>;

/// From blue at 0 to red at 1, by Google's Turbo map. NaN is black.
Rgb disparity_colour(double share);

/// Errors up to each limit, in tolerances: blue ones are right, and red ones are outliers.
struct ErrorBand {
  double limit;
  Rgb colour;
};
/// The colours are ColorBrewer's RdYlBu, as in KITTI's error maps.
inline constexpr ErrorBand kErrorBands[] = {{0.0625, {49, 54, 149}}, {0.125, {69, 117, 180}},
                                            {0.25, {116, 173, 209}}, {0.5, {171, 217, 233}},
                                            {1, {224, 243, 248}},    {2, {254, 224, 144}},
                                            {4, {253, 174, 97}},     {8, {244, 109, 67}},
                                            {16, {215, 48, 39}},     {INFINITY, {165, 0, 38}}};
Rgb error_colour(double tolerances);

/// Middlebury's wheel, for a vector in units of the length that gets full colour. NaN is black.
Rgb flow_colour(float u, float v);

/// Whole numbers that hold all but the wildest thousandth of a host map's values at each end.
DisparityRange usual_range(const ConstView& disparity);
/// A round length that 99 % of a host field's vectors stay within.
float usual_max_flow(const ConstView& flow);

/// A uint8 RGB image of `colour_at(x, y)`.
template <class ColourAt>
Array paint(std::int64_t width, std::int64_t height, const ColourAt& colour_at) {
  Array picture(DType::uint8, {height, width, 3});
  auto* next = static_cast<Rgb*>(picture.data());
  for (std::int64_t y = 0; y < height; ++y) {
    for (std::int64_t x = 0; x < width; ++x) *next++ = colour_at(x, y);
  }
  return picture;
}

/// Both take a host field, and give uint8 RGB with no legend.
Array paint_disparity(const ConstView& disparity, DisparityRange range);
Array paint_flow(const ConstView& flow, float max_flow);

}  // namespace costvol
#pragma GCC visibility pop
