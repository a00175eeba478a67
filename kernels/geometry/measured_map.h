// A disparity map as the stages of obstacles read it: with just the points that the cloud has.
#pragma once

#include "kernels/geometry/reproject.h"

namespace costvol::geometry {

COSTVOL_HOST_DEVICE inline float dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
COSTVOL_HOST_DEVICE inline Point cross(Point a, Point b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
COSTVOL_HOST_DEVICE inline Point operator*(float factor, Point a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}
COSTVOL_HOST_DEVICE inline Point operator-(Point a, Point b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
COSTVOL_HOST_DEVICE inline float length(Point a) { return sqrtf(dot(a, a)); }

/// Without the branches of && and ||, which would keep a loop from being vectorised.
template <class... Conditions>
COSTVOL_HOST_DEVICE bool all_hold(Conditions... conditions) {
  return (static_cast<int>(conditions) & ...) != 0;
}
COSTVOL_HOST_DEVICE inline bool either_holds(bool first, bool second) {
  return (static_cast<int>(first) | static_cast<int>(second)) != 0;
}

/// It is upright, also for a stacked rig.
struct MeasuredMap {
  Size size;
  Projection projection;
  FloatMap disparity;
  FloatMap confidence;
  float min_confidence;

  COSTVOL_HOST_DEVICE float if_trusted(float d, float its_confidence) const {
    return its_confidence >= min_confidence || projection.depth(d) < 0 ? d : NAN;
  }
  COSTVOL_HOST_DEVICE float at(int x, int y) const {
    return min_confidence > 0 ? if_trusted(disparity(x, y), confidence(x, y)) : disparity(x, y);
  }

  /// NaN beyond the limits too.
  COSTVOL_HOST_DEVICE float depth(float d) const {
    const float z = projection.focal_baseline / (d + projection.doffs);
    return all_hold(z >= projection.min_depth, z <= projection.max_depth) ? z : NAN;
  }

  /// To the pixel's point at a depth of 1, in the camera's frame.
  COSTVOL_HOST_DEVICE Point ray(int x, int y) const {
    return {(static_cast<float>(x) - projection.cx) * projection.per_fx,
            (static_cast<float>(y) - projection.cy) * projection.per_fy, 1};
  }
};

}  // namespace costvol::geometry
