// Rigid motions, and how a stereo camera sees a point move. All is exactly rounded arithmetic, so
// every back end gives the same bits.
#pragma once

#include <cmath>

#include "kernels/common/raster.h"

namespace costvol::motion {

template <class Real>
struct Vector3 {
  Real x, y, z;

  COSTVOL_HOST_DEVICE Vector3 operator+(const Vector3& b) const {
    return {x + b.x, y + b.y, z + b.z};
  }
  COSTVOL_HOST_DEVICE Vector3 operator-(const Vector3& b) const {
    return {x - b.x, y - b.y, z - b.z};
  }
  COSTVOL_HOST_DEVICE Vector3 operator*(Real by) const { return {x * by, y * by, z * by}; }
  COSTVOL_HOST_DEVICE Real dot(const Vector3& b) const { return x * b.x + y * b.y + z * b.z; }
  COSTVOL_HOST_DEVICE Vector3 cross(const Vector3& b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
  template <class Other>
  COSTVOL_HOST_DEVICE Vector3<Other> as() const {
    return {static_cast<Other>(x), static_cast<Other>(y), static_cast<Other>(z)};
  }
};
using Vector = Vector3<float>;

/// A turn by a unit quaternion, and then a shift.
template <class Real>
struct Rigid {
  Real scalar = 1;
  Vector3<Real> axis = {};
  Vector3<Real> shift = {};

  /// About `turn` by nearly its length, which needs no sine.
  COSTVOL_HOST_DEVICE static Rigid slight(const Vector3<Real>& turn, const Vector3<Real>& shift) {
    return Rigid{2, turn, shift}.normalised();
  }

  COSTVOL_HOST_DEVICE Vector3<Real> turned(const Vector3<Real>& point) const {
    const Vector3<Real> twice = axis.cross(point) * 2;
    return point + twice * scalar + axis.cross(twice);
  }
  COSTVOL_HOST_DEVICE Rigid inverse() const {
    const Rigid back{scalar, axis * -1, {}};
    return {scalar, back.axis, back.turned(shift) * -1};
  }
  /// `first`, and then this.
  COSTVOL_HOST_DEVICE Rigid after(const Rigid& first) const {
    return Rigid{scalar * first.scalar - axis.dot(first.axis),
                 first.axis * scalar + axis * first.scalar + axis.cross(first.axis),
                 turned(first.shift) + shift}
        .normalised();
  }
  COSTVOL_HOST_DEVICE Rigid normalised() const {
    const auto scale = static_cast<Real>(1 / sqrt(double{scalar * scalar + axis.dot(axis)}));
    return {scalar * scale, axis * scale, shift};
  }
  template <class Other>
  COSTVOL_HOST_DEVICE Rigid<Other> as() const {
    return {static_cast<Other>(scalar), axis.template as<Other>(), shift.template as<Other>()};
  }
};

/// A point by its direction, whose z is 1, and the inverse of its depth. So it may be infinitely
/// far.
struct Point {
  Vector ray;
  float nearness;

  /// The moved point, divided by the depth that it had.
  COSTVOL_HOST_DEVICE Vector moved_by(const Rigid<float>& motion) const {
    return motion.turned(ray) + motion.shift * nearness;
  }
};

/// A sighting is a Vector of a column, a row and a disparity.
struct StereoCamera {
  float fx, fy, cx, cy;
  float reach;  ///< The focal length along the baseline, times the baseline.
  float doffs;

  COSTVOL_HOST_DEVICE Point point_of(const Vector& sighting) const {
    return {{(sighting.x - cx) / fx, (sighting.y - cy) / fy, 1},
            larger(sighting.z + doffs, 0.0F) / reach};
  }
  /// What comes this close, or passes the camera, lands far outside the image.
  COSTVOL_HOST_DEVICE static float growth_of(const Vector& moved) {
    return 1 / larger(moved.z, 0.05F);
  }
  COSTVOL_HOST_DEVICE Vector sighting_of(const Vector& moved, float nearness) const {
    const float growth = growth_of(moved);
    return {cx + fx * moved.x * growth, cy + fy * moved.y * growth,
            reach * nearness * growth - doffs};
  }
};

}  // namespace costvol::motion
