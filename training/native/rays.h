// Where a ray meets a scene.
#pragma once

#include "training/native/textures.h"

namespace costvol::training {

inline constexpr float kFar = 1e4F;

struct Ray {
  Vec origin;
  Vec direction;  ///< Of unit length.
  float time;

  COSTVOL_HOST_DEVICE Vec at(float distance) const { return origin + direction * distance; }
};

struct Hit {
  int thing = -1;  ///< -1 is the sky.
  float distance = kFar;
  Vec point;  ///< This and the normal are the thing's own.
  Vec normal;
};

/// The distances between which a ray is inside.
struct Span {
  float enter = -kFar;
  float leave = kFar;

  COSTVOL_HOST_DEVICE void keep_in_slab(float origin, float direction) {
    const float inverse = 1 / (fabsf(direction) < 1e-12F ? 1e-12F : direction);
    enter = larger(enter, -origin * inverse - fabsf(inverse));
    leave = smaller(leave, -origin * inverse + fabsf(inverse));
  }
  COSTVOL_HOST_DEVICE void keep_in_ball(Vec origin, Vec direction) {
    const float speed = dot(direction, direction) + 1e-12F;
    const float middle = -dot(origin, direction) / speed;
    const Vec nearest = origin + direction * middle;
    const float room = 1 - dot(nearest, nearest);
    const float half = room > 0 ? sqrtf(room / speed) : -kFar;
    enter = larger(enter, middle - half);
    leave = smaller(leave, middle + half);
  }
};

/// At a point of the shape at unit size.
COSTVOL_HOST_DEVICE inline Vec normal_of(Shape shape, Vec at) {
  if (shape == Shape::ellipsoid) return at;
  const float side =
      shape == Shape::box ? larger(fabsf(at.x), fabsf(at.z)) : length({at.x, 0, at.z});
  if (fabsf(at.y) > side) return {0, at.y, 0};
  if (shape == Shape::cylinder) return {at.x, 0, at.z};
  return fabsf(at.x) > fabsf(at.z) ? Vec{at.x, 0, 0} : Vec{0, 0, at.z};
}

COSTVOL_HOST_DEVICE inline void meet(const Thing& thing, int index, const Ray& ray, Hit& nearest) {
  const Vec to_centre = mix(thing.path.start.origin, thing.path.end.origin, ray.time) - ray.origin;
  const Vec aside = to_centre - ray.direction * dot(to_centre, ray.direction);
  if (dot(aside, aside) > dot(thing.half, thing.half)) return;

  const Pose pose = thing.path.at(ray.time);
  const Vec origin = pose.local(ray.origin) / thing.half;
  const Vec direction = pose.inward(ray.direction) / thing.half;
  Span span;
  if (thing.shape == Shape::ellipsoid) {
    span.keep_in_ball(origin, direction);
  } else if (thing.shape == Shape::cylinder) {
    span.keep_in_ball({origin.x, 0, origin.z}, {direction.x, 0, direction.z});
    span.keep_in_slab(origin.y, direction.y);
  } else {
    span.keep_in_slab(origin.x, direction.x);
    span.keep_in_slab(origin.y, direction.y);
    span.keep_in_slab(origin.z, direction.z);
  }
  if (span.enter >= span.leave) return;
  // The far side shows through holes.
  for (int side = 0; side < (thing.material.cutout == Cutout::none ? 1 : 2); ++side) {
    const float distance = side == 0 ? span.enter : span.leave;
    if (distance <= 0 || distance >= nearest.distance) continue;
    const Vec at = origin + direction * distance;
    const Vec point = at * thing.half;
    const Vec normal = unit(normal_of(thing.shape, at) / thing.half) * (side == 0 ? 1.0F : -1.0F);
    if (is_solid(thing.material, point, flattened(thing.shape, point, normal)))
      nearest = {index, distance, point, normal};
  }
}

COSTVOL_HOST_DEVICE inline Hit trace(const Scene& scene, const Ray& ray, bool is_shadow = false) {
  Hit nearest;
  for (int i = 0; i < scene.count; ++i) {
    if (!is_shadow || scene.things[i].casts_shadow) meet(scene.things[i], i, ray, nearest);
  }
  return nearest;
}

/// (x, y) counts pixels from the image's centre.
COSTVOL_HOST_DEVICE inline Ray ray_through(const Scene& scene, float x, float y, float time) {
  const Pose camera = scene.camera.at(time);
  return {camera.origin, unit(camera.outward({x, y, scene.focal})), time};
}

}  // namespace costvol::training
