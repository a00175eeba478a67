// A ray tracer for two views of a scene, and for the truth of what moves where between them.
#pragma once

#include "core/backend.h"
#include "training/native/rays.h"

namespace costvol::training {

/// The truth of a pixel: its displacement, and how the second view sees it.
struct Truth {
  enum Sight : std::uint8_t { seen, hidden, outside, sky };

  float u;
  float v;
  float sight;
};

struct RenderArgs {
  const Scene* scene;
  Size size;
  Vec* radiance;  ///< (2, height, width).
  Truth* truth;   ///< (height, width).
};

void render(const Cpu& cpu, const RenderArgs& args);
void render(const Cuda& cuda, const RenderArgs& args);

COSTVOL_HOST_DEVICE inline Vec sky_colour(const Scene& scene, Vec direction) {
  const float cloud = octaves(direction * Vec{4, 12, 4}, 0, 0.55F, 4, 5) * scene.clouds;
  return mix(scene.sky, all(scene.sky.z), clamped(cloud + 0.7F + direction.y, 0.0F, 1.0F));
}

/// A projector between the cameras throws one dot into some cells of a grid.
COSTVOL_HOST_DEVICE inline float dot_light(const Scene& scene, Vec point) {
  const Vec at = scene.camera.at(0.5F).local(point);
  const float scale = scene.focal / (7 * larger(at.z, 0.01F));
  const int column = whole_part(at.x * scale);
  const int row = whole_part(at.y * scale);
  const auto off = [&](float position, int cell, int axis) {
    return position * scale - static_cast<float>(cell) - 0.25F -
           0.5F * hashed(column, row, axis, 0);
  };
  const Vec miss{off(at.x, column, 0), off(at.y, row, 1), 0};
  return hashed(column, row, 2, 0) < 0.6F
             ? scene.dots * expf(-25 * dot(miss, miss)) / (1 + 0.1F * at.z * at.z)
             : 0;
}

COSTVOL_HOST_DEVICE inline Vec surface_colour(const Scene& scene, int view, const Ray& ray,
                                              const Hit& hit, Vec normal, float travelled) {
  const Thing& thing = scene.things[hit.thing];
  const Material& material = thing.material;
  const float facing = larger(-dot(normal, ray.direction), 0.02F);
  Vec point = hit.point;
  if (material.fuzz > 0) {
    const float depth = material.fuzz * noise(point * material.fuzz_frequency, material.seed + 3);
    point = point + thing.path.at(ray.time).inward(ray.direction) * (depth / larger(facing, 0.15F));
  }
  const Vec paint = albedo(material, point, flattened(thing.shape, point, hit.normal),
                           travelled / (scene.focal * sqrtf(facing)));

  const Light& light = scene.lights[view];
  const Vec place = ray.at(hit.distance) + normal * (2e-4F * travelled);
  const float light_distance = length(light.position - place);
  const Vec to_light = unit(light.position - place);
  Vec direct;
  if (dot(normal, to_light) > 0 && trace(scene, {place, to_light, ray.time}, true).distance >
                                       smaller(light_distance, kFar / 2)) {
    const float relative = light_distance / light.reach;
    direct = light.colour * (2 / (1 + relative * relative));
  }
  const float glint =
      powf(larger(dot(normal, unit(to_light - ray.direction)), 0.0F), 20 + 200 * material.shine);
  // It stands for the soft light and shade that things around throw, which move with the lamp.
  const float shade = noise((place + light.position - scene.lights[0].position) * 0.7F, 7);
  const float openness = 0.8F - 0.2F * normal.y + 0.12F * normal.x + 0.2F * shade;
  const float projected = scene.dots > 0 ? dot_light(scene, place) : 0;
  return paint * (scene.ambient * openness + direct * dot(normal, to_light) + all(projected)) +
         direct * (material.shine * glint);
}

/// A ray goes on once, through glass or off a mirror.
COSTVOL_HOST_DEVICE inline Vec radiance_along(const Scene& scene, int view, Ray ray) {
  Vec sum;
  float share = 1;
  float travelled = 0;
  for (int leg = 0; leg < 2 && share > 0; ++leg) {
    const Hit hit = trace(scene, ray);
    const float clear = expf(-scene.fog * hit.distance);
    sum = sum + scene.ambient * (share * (1 - clear));
    share *= clear;
    if (hit.thing < 0) return sum + sky_colour(scene, ray.direction) * share;

    const Thing& thing = scene.things[hit.thing];
    const Material& material = thing.material;
    Vec normal = thing.path.at(ray.time).outward(hit.normal);
    travelled += hit.distance;
    const float grazing = 1 + smaller(dot(normal, ray.direction), 0.0F);
    const float passed =
        leg > 0 ? 0
                : material.clearness +
                      smaller(material.mirror * (1 + 5 * grazing * grazing * grazing), 0.7F);
    sum = sum + surface_colour(scene, view, ray, hit, normal, travelled) * (share * (1 - passed));
    share *= passed;
    if (material.clearness > 0) {
      ray.origin = ray.at(hit.distance * 1.001F);
    } else if (share > 0) {
      ray.origin = ray.at(hit.distance * 0.999F);
      const Vec dent =
          Vec{noise(hit.point * 2, 1), noise(hit.point * 2, 2), noise(hit.point * 2, 3)};
      normal = unit(normal + dent * (0.1F * material.shine));
      ray.direction = ray.direction - normal * (2 * dot(normal, ray.direction));
    }
  }
  return sum;
}

COSTVOL_HOST_DEVICE inline Truth truth_at(const Scene& scene, float x, float y) {
  const Ray ray = ray_through(scene, x, y, 0);
  const Hit hit = trace(scene, ray);
  const Vec later =
      hit.thing < 0 ? ray.at(100 * kFar) : scene.things[hit.thing].path.end.global(hit.point);
  const Vec seen = scene.camera.end.local(later);
  const Vec end = seen * (scene.focal / larger(seen.z, 1e-3F));
  Truth::Sight sight = Truth::seen;
  if (hit.thing < 0) {
    sight = Truth::sky;
  } else if (2 * fabsf(end.x) > static_cast<float>(scene.size.width) ||
             2 * fabsf(end.y) > static_cast<float>(scene.size.height)) {
    sight = Truth::outside;
  } else if (trace(scene, ray_through(scene, end.x, end.y, 1)).distance < 0.995F * length(seen)) {
    sight = Truth::hidden;
  }
  return {end.x - x, (end.y - y) * (scene.is_upside_down ? -1.0F : 1.0F),
          static_cast<float>(sight)};
}

/// A pixel on an edge counts as the nearer thing, as it is worse to miss one than to widen it.
COSTVOL_HOST_DEVICE inline Truth truth_of_pixel(const Scene& scene, float x, float y) {
  float nearest = 0.97F * trace(scene, ray_through(scene, x, y, 0)).distance;
  Vec place{x, y, 0};
  for (int corner = 0; corner < 4; ++corner) {
    const Vec at{x + (corner % 2 == 0 ? -0.3F : 0.3F), y + (corner < 2 ? -0.3F : 0.3F), 0};
    const float distance = trace(scene, ray_through(scene, at.x, at.y, 0)).distance;
    if (distance < nearest) nearest = distance, place = at;
  }
  return truth_at(scene, place.x, place.y);
}

/// Rows from `height` on are the second view's.
COSTVOL_HOST_DEVICE inline void render_pixel(const RenderArgs& args, int column, int row) {
  const Scene& scene = *args.scene;
  const int view = row / args.size.height;
  const float x = static_cast<float>(2 * column + 1 - args.size.width) / 2;
  float y = static_cast<float>(2 * (row % args.size.height) + 1 - args.size.height) / 2;
  if (scene.is_upside_down) y = -y;
  const std::int64_t index = std::int64_t{row} * args.size.width + column;
  if (view == 0) {
    args.truth[index] = truth_of_pixel(scene, x, y);
  } else {
    y += scene.row_shift + scene.row_tilt * x;
  }

  const int samples = scene.shutter > 0 ? 8 : 5;
  Vec sum;
  for (int i = 0; i < samples; ++i) {
    const auto spread = [&](int step, float jitter) {
      return (static_cast<float>(i * step % samples) + jitter) / static_cast<float>(samples) - 0.5F;
    };
    const float time =
        static_cast<float>(view) + scene.shutter * spread(7, hashed(column, row, i, 0));
    sum = sum + radiance_along(scene, view,
                               ray_through(scene, x + spread(1, 0.5F), y + spread(3, 0.5F), time));
  }
  args.radiance[index] = sum * (1 / static_cast<float>(samples));
}

}  // namespace costvol::training
