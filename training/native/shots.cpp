#include "training/native/shots.h"

#include <algorithm>

#include "training/native/layouts.h"
#include "training/native/materials.h"
#include "training/native/rays.h"

namespace costvol::training {
namespace {

// All but a twentieth of the view is farther than this.
float near_distance(Dice& dice, const Scene& scene) {
  std::vector<float> distances(120);
  for (float& distance : distances) {
    const float x = dice.around(0.5F) * static_cast<float>(scene.size.width);
    const float y = dice.around(0.5F) * static_cast<float>(scene.size.height);
    distance = trace(scene, ray_through(scene, x, y, 0)).distance;
  }
  std::ranges::sort(distances);
  return smaller(distances[distances.size() / 20], 30.0F);
}

void step_aside(Dice& dice, Scene& scene, const Layout& layout, float metres_per_pixel) {
  const float disparity = dice.chance(0.3F) ? dice.scale(6, 35) : dice.between(30, 90);
  scene.camera.end.origin = scene.camera.start.global({disparity * metres_per_pixel, 0, 0});
  const float sloppiness = dice.scale(0.03F, 0.6F);
  scene.row_shift = dice.around(sloppiness);
  scene.row_tilt = dice.around(sloppiness) / static_cast<float>(scene.size.width);
  if (dice.chance(0.06F)) scene.dots = dice.scale(1, 10);
  if (dice.chance(layout.is_street ? 0.02F : 0.3F)) {
    Light& light = scene.lights[1];
    light.position = light.position + dice.around(all(dice.between(0.1F, 0.5F) * light.reach));
    light.colour = light.colour * dice.scale(0.4F, 2.5F);
  }
}

void move_camera(Dice& dice, Scene& scene, bool is_driving, float speed, float metres_per_pixel) {
  if (dice.chance(0.15F)) return;
  const Vec turn = dice.around(all(speed * dice.scale(0.05F, 0.7F) / scene.focal));
  Pose& end = scene.camera.end;
  if (is_driving) {
    end.origin =
        end.origin + Vec{dice.around(0.04F), dice.around(0.01F), 1} * dice.between(0.1F, 1.6F);
    end = end.turned(turn * Vec{0.2F, 1, 0.2F});
  } else {
    end.origin = end.global(dice.around({1, 0.6F, 2}) * (speed * metres_per_pixel));
    end = end.turned(turn);
  }
}

void move_group(Dice& dice, Scene& scene, const Group& group, float speed) {
  const Pose from = scene.things[group.first].path.start;
  const float pixel = length(from.origin - scene.camera.start.origin) / scene.focal;
  Pose to = from;
  float bend = 0;
  if (group.is_vehicle) {
    to.origin = from.global({0, 0, dice.around(1.6F)});
    to = to.turned({0, dice.around(0.03F), 0});
  } else {
    const float pixels = speed * dice.scale(0.2F, 2);
    to.origin = from.origin + dice.around(all(pixels * pixel));
    to = to.turned(dice.around(all(smaller(pixels * dice.scale(0.001F, 0.01F), 0.25F))));
    // Parts that go their own ways stand for limbs.
    if (dice.chance(0.5F)) bend = 0.3F * pixels;
  }
  for (int i = group.first; i < group.end; ++i) {
    Path& path = scene.things[i].path;
    const auto carried = [&](Vec direction) { return to.outward(from.inward(direction)); };
    const Pose moved{to.global(from.local(path.start.origin)) + dice.around(all(bend * pixel)),
                     carried(path.start.right), carried(path.start.down),
                     carried(path.start.ahead)};
    path.end = moved.turned(dice.around(all(smaller(0.01F * bend, 0.2F))));
  }
}

// Along its stripes, only a surface's ends tell how it moves.
void paint_stripes(Dice& dice, Scene& scene) {
  for (int i = 0; i < scene.count; ++i) {
    Thing& thing = scene.things[i];
    const float distance = length(thing.path.start.origin - scene.camera.start.origin);
    if (thing.shape != Shape::box || length(thing.half) > distance || dice.chance(0.4F)) continue;
    Material& material = thing.material = plain_material(dice, length(thing.half));
    material.second_colour = random_colour(dice);
    material.pattern = Pattern::stripes;
    material.period = dice.scale(8, 50) * distance / scene.focal;
    material.aspect = dice.chance(0.6F) ? 1.01F : 1;
    material.duty = dice.between(0.2F, 0.8F);
  }
}

// Large things that fill much of the view, as a person or a lorry close by does.
void add_bulk(Dice& dice, Scene& scene, Layout& layout, float near) {
  for (int i = dice.count(1, 3); i > 0 && scene.count < kMostThings; --i) {
    const Pose& camera = scene.camera.start;
    const float distance = near * dice.between(0.9F, 1.6F);
    const float pixel = distance / scene.focal;
    Pose pose = camera.turned(dice.around({0.3F, 0.7F, dice.chance(0.5F) ? 0.05F : 1}));
    pose.origin = camera.global(dice.around({250 * pixel, 110 * pixel, 0}) + Vec{0, 0, distance});
    const Vec half = Vec{dice.between(50, 170), dice.between(50, 140), dice.between(5, 60)} * pixel;
    layout.groups.push_back({scene.count, scene.count + 1, false});
    scene.things[scene.count++] = {dice.chance(0.6F) ? Shape::box : Shape::ellipsoid,
                                   true,
                                   half,
                                   {pose, pose},
                                   any_material(dice, half.x)};
  }
}

void let_time_pass(Dice& dice, Scene& scene, const Layout& layout, float metres_per_pixel) {
  const float speed = dice.chance(0.25F) ? dice.scale(1, 10) : dice.scale(8, 90);
  const bool is_driving = layout.is_street && dice.chance(0.75F);
  move_camera(dice, scene, is_driving, speed, metres_per_pixel);
  const float moving_share = is_driving ? 0.1F : dice.between(0, 1);
  for (const Group& group : layout.groups) {
    if (dice.chance(group.is_vehicle ? 0.5F : moving_share)) move_group(dice, scene, group, speed);
  }
  if (!is_driving && dice.chance(0.45F)) scene.shutter = dice.between(0.1F, 0.55F);
}

}  // namespace

std::unique_ptr<Scene> make_scene(std::uint64_t seed, Size size, bool is_stereo) {
  Dice dice(seed);
  auto scene = std::make_unique<Scene>();
  scene->size = size;
  scene->focal = dice.scale(380, 1000);
  scene->is_upside_down = dice.chance(0.06F);
  Layout layout = furnish(dice, *scene);
  scene->lights[1] = scene->lights[0];
  const float near = near_distance(dice, *scene);
  if (dice.chance(is_stereo ? 0.02F : 0.15F)) scene->fog = dice.scale(0.03F, 0.45F) / near;
  if (is_stereo) {
    step_aside(dice, *scene, layout, near / scene->focal);
  } else {
    if (dice.chance(0.25F)) add_bulk(dice, *scene, layout, near);
    if (dice.chance(0.2F)) paint_stripes(dice, *scene);
    let_time_pass(dice, *scene, layout, near / scene->focal);
  }
  return scene;
}

}  // namespace costvol::training
