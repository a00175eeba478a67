// Points, colours and poses, on the host and the GPU. x is right, y is down and z is ahead.
#pragma once

#include <cmath>

#include "kernels/common/raster.h"

namespace costvol::training {

struct Vec {
  float x = 0;
  float y = 0;
  float z = 0;
};

COSTVOL_HOST_DEVICE inline Vec all(float a) { return {a, a, a}; }
COSTVOL_HOST_DEVICE inline Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
COSTVOL_HOST_DEVICE inline Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
COSTVOL_HOST_DEVICE inline Vec operator*(Vec a, Vec b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
COSTVOL_HOST_DEVICE inline Vec operator/(Vec a, Vec b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
COSTVOL_HOST_DEVICE inline Vec operator*(Vec a, float b) { return a * all(b); }
COSTVOL_HOST_DEVICE inline float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
COSTVOL_HOST_DEVICE inline float length(Vec a) { return sqrtf(dot(a, a)); }
COSTVOL_HOST_DEVICE inline Vec unit(Vec a) { return a * (1 / length(a)); }

template <class T>
COSTVOL_HOST_DEVICE T mix(T a, T b, float share) {
  return a + (b - a) * share;
}

struct Pose {
  Vec origin;
  Vec right{1, 0, 0};
  Vec down{0, 1, 0};
  Vec ahead{0, 0, 1};

  COSTVOL_HOST_DEVICE Vec inward(Vec direction) const {
    return {dot(right, direction), dot(down, direction), dot(ahead, direction)};
  }
  COSTVOL_HOST_DEVICE Vec outward(Vec direction) const {
    return right * direction.x + down * direction.y + ahead * direction.z;
  }
  COSTVOL_HOST_DEVICE Vec local(Vec point) const { return inward(point - origin); }
  COSTVOL_HOST_DEVICE Vec global(Vec point) const { return origin + outward(point); }

  /// About its own axes, in radians: first y, then x, then z.
  Pose turned(Vec angles) const {
    Pose pose = *this;
    const auto turn = [](Vec& a, Vec& b, float angle) {
      const Vec old = a;
      a = a * std::cos(angle) + b * std::sin(angle);
      b = b * std::cos(angle) - old * std::sin(angle);
    };
    turn(pose.ahead, pose.right, angles.y);
    turn(pose.down, pose.ahead, angles.x);
    turn(pose.right, pose.down, angles.z);
    return pose;
  }
};

/// From the first view's moment, 0, to the second's, 1. Turns are small enough for straight lines.
struct Path {
  Pose start;
  Pose end;

  COSTVOL_HOST_DEVICE Pose at(float time) const {
    return {mix(start.origin, end.origin, time), mix(start.right, end.right, time),
            mix(start.down, end.down, time), mix(start.ahead, end.ahead, time)};
  }
};

}  // namespace costvol::training
