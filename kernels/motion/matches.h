// What the matchers have found in two stereo frames.
#pragma once

#include "kernels/motion/rigid.h"

namespace costvol::motion {

/// Below this chance of being within a pixel, a value is not relied on.
inline constexpr float kLeastConfidence = 0.5F;

COSTVOL_HOST_DEVICE inline bool is_finite(float value) { return fabsf(value) < INFINITY; }
COSTVOL_HOST_DEVICE inline float length_of(float x, float y) { return sqrtf(x * x + y * y); }

struct FrameMaps {
  Raster<const float> disparity;
  Raster<const float> confidence;
  /// The high half is a wide census of the left image, and the low half a narrow one.
  Raster<const std::int32_t> census;

  COSTVOL_HOST_DEVICE bool is_sure_at(Offset pixel) const {
    return confidence(pixel.x, pixel.y) > kLeastConfidence &&
           is_finite(disparity(pixel.x, pixel.y));
  }
};

struct Matches {
  Size size;
  StereoCamera camera;
  FrameMaps previous;
  FrameMaps current;
  Raster<const float> flow_u;
  Raster<const float> flow_v;
  Raster<const float> flow_confidence;

  /// The one nearest to a sighting. It is outside the image if that is.
  COSTVOL_HOST_DEVICE static Offset pixel_of(const Vector& sighting) {
    const auto nearest = [](float place) {
      // The bounds keep any value within an int, and what is cut off positive.
      return static_cast<int>(place > -1 ? smaller(place, 1e9F) + 1.5F : 0) - 1;
    };
    return {nearest(sighting.x), nearest(sighting.y)};
  }
  COSTVOL_HOST_DEVICE bool contains(Offset pixel) const { return size.contains(pixel.x, pixel.y); }

  /// Where the flow takes a pixel, and the disparity there, which is NaN outside the image.
  COSTVOL_HOST_DEVICE Vector follow(int x, int y) const {
    Vector end{static_cast<float>(x) + flow_u(x, y), static_cast<float>(y) + flow_v(x, y), NAN};
    const Offset pixel = pixel_of(end);
    if (contains(pixel)) end.z = current.disparity(pixel.x, pixel.y);
    return end;
  }

  COSTVOL_HOST_DEVICE bool is_sure_at(int x, int y) const {
    return flow_confidence(x, y) > kLeastConfidence && previous.is_sure_at({x, y});
  }

  /// From 0 to 16, for a pixel and where it might have gone. Outside the image it is as by chance.
  COSTVOL_HOST_DEVICE int mismatch(int x, int y, const Vector& end) const {
    const Offset pixel = pixel_of(end);
    if (!contains(pixel)) return 8;
    const auto bits =
        static_cast<unsigned>(previous.census(x, y) ^ current.census(pixel.x, pixel.y)) >> 16;
    // Neighbouring bits are added up in twos, fours and eights.
    const unsigned twos = bits - (bits >> 1 & 0x5555);
    const unsigned fours = (twos & 0x3333) + (twos >> 2 & 0x3333);
    const unsigned eights = (fours + (fours >> 4)) & 0x0F0F;
    return static_cast<int>((eights + (eights >> 8)) & 31);
  }
};

}  // namespace costvol::motion
