// Resamples the images in place, as their survey asks: the right one through its drift, and both
// with a blur if they are noisy. A survey that asks for neither costs nothing.
#pragma once

#include <cmath>

#include "kernels/common/image.h"
#include "kernels/stereo/survey.h"

namespace costvol::stereo {

/// The pixels of a run share the offset of its middle, and so their weights.
inline constexpr int kRealignRun = 16;

/// Four weights, for the pixels from `first` on.
struct Taps {
  int first;
  float weights[4];

  /// Catmull-Rom, or else a linear mix of [1 2 1] / 4.
  COSTVOL_HOST_DEVICE static Taps at(float offset, bool blurs) {
    const float whole = floorf(offset);
    const float t = offset - whole;
    const float s = 1 - t;
    const int first = static_cast<int>(whole) - 1;
    if (blurs) return {first, {s / 4, (1 + s) / 4, (1 + t) / 4, t / 4}};
    return {
        first,
        {-t * s * s / 2, s * (1 + t - 1.5F * t * t), t * (1 + s - 1.5F * s * s), -s * t * t / 2}};
  }

  template <class At>
  COSTVOL_HOST_DEVICE float mix(const At& at) const {
    return (weights[0] * at(0) + weights[1] * at(1)) + (weights[2] * at(2) + weights[3] * at(3));
  }
  COSTVOL_HOST_DEVICE int nearest() const { return first + (weights[2] > weights[1] ? 2 : 1); }
};

struct RunTaps {
  Taps across;
  Taps down;
};

COSTVOL_HOST_DEVICE inline Grey as_grey(float value) {
  return static_cast<Grey>(clamped(value + 0.5F, 0.0F, kWhiteGrey));
}

struct RealignArgs {
  Size size;
  Offset centre;  ///< The frame's, in the tile.
  const Survey* survey;
  Raster<Grey> grey[2];
  Raster<Colour> right_colour;  ///< It takes the nearest pixel.
  /// Scratch for the originals.
  Raster<Grey> old_grey[2];
  Raster<Colour> old_colour;

  COSTVOL_HOST_DEVICE int first_side() const { return survey->is_noisy ? 0 : 1; }

  /// Then no column moves, so the weights along the row are 0, 1, 0 and 0.
  COSTVOL_HOST_DEVICE bool is_slight() const {
    const Drift& drift = survey->drift;
    return !survey->is_noisy && !survey->moves_a_row && drift.sideways_roll == 0 &&
           drift.sideways_scale == 0;
  }

  struct FromCentre {
    float u;
    float v;
  };
  COSTVOL_HOST_DEVICE FromCentre run_middle(int x, int y) const {
    const int middle = x - x % kRealignRun + kRealignRun / 2;
    return {static_cast<float>(middle - centre.x), static_cast<float>(y - centre.y)};
  }

  COSTVOL_HOST_DEVICE RunTaps taps(int side, int x, int y) const {
    const auto [u, v] = run_middle(x, y);
    const Drift drift = side == 0 ? Drift{} : survey->drift;
    return {Taps::at(drift.across(u, v), survey->is_noisy),
            Taps::at(drift.down(u, v), survey->is_noisy)};
  }

  /// The image's border repeats outward.
  COSTVOL_HOST_DEVICE void realign_pixel(int side, int x, int y, const RunTaps& taps) const {
    const auto column = [&](int step) { return clamped(x + step, 0, size.width - 1); };
    const auto row = [&](int step) { return clamped(y + step, 0, size.height - 1); };
    grey[side](x, y) = as_grey(taps.across.mix([&](int i) {
      return taps.down.mix([&](int j) {
        return static_cast<float>(
            old_grey[side](column(taps.across.first + i), row(taps.down.first + j)));
      });
    }));
    if (side == 1 && survey->moves_a_row)
      right_colour(x, y) = old_colour(column(taps.across.nearest()), row(taps.down.nearest()));
  }
};

void realign_images(const Cpu& cpu, const RealignArgs& args);
void realign_images(const Cuda& cuda, const RealignArgs& args);

}  // namespace costvol::stereo
