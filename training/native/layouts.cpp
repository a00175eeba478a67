#include "training/native/layouts.h"

#include <numbers>

#include "training/native/materials.h"
#include "training/native/rays.h"

namespace costvol::training {
namespace {

constexpr float kHalfTurn = std::numbers::pi_v<float>;

// The ground is at y = 0, and the camera above the origin.
class Builder {
 public:
  Builder(Dice& dice, Scene& scene) : dice_(dice), scene_(scene) {}

  Layout street() {
    layout_.is_street = true;
    place_camera(dice_.between(1, 2), {0.1F, 0.35F, 0.04F}, 0.04F);
    daylight();
    add(Shape::box, {{0, 1, 0}}, {300, 1, 300},
        dice_.chance(0.2F) ? grass(dice_, 0.04F) : road(dice_));
    for (const float side : {-1.0F, 1.0F}) roadside(side, dice_.between(2.5F, 9));
    for (int i = dice_.count(0, 5); i > 0; --i) {
      const Vec half{dice_.between(4, 20), dice_.between(3, 12), 4};
      add(Shape::box, {{dice_.around(40), -half.y, dice_.between(45, 120)}}, half,
          dice_.chance(0.5F) ? facade(dice_) : foliage(dice_, 0.3F));
    }
    for (int i = dice_.count(0, 8); i > 0; --i) car({dice_.around(7), 0, dice_.scale(5, 45)});
    scatter(dice_.count(0, 8), 4);
    return layout_;
  }

  Layout room() {
    const float pitch = dice_.between(-0.1F, 0.55F);
    place_camera(dice_.between(0.6F, 1.7F), {0.1F, 0.8F, 0.12F}, pitch);
    const Vec half{dice_.scale(1.5F, 6), dice_.between(1.2F, 2), dice_.scale(2.2F, 10)};
    lamp({0, -1.5F * half.y, 0}, half * Vec{0.8F, 0.3F, 0.7F});
    const auto wall = [&](Vec centre, Vec extent, float blank_share) {
      add(Shape::box, {centre}, extent,
          dice_.chance(blank_share) ? plain_material(dice_, 1) : any_material(dice_, 1), false);
    };
    wall({0, 1, 0}, {20, 1, 20}, 0.25F);
    wall({0, -2 * half.y - 1, 0}, {20, 1, 20}, 0.6F);
    for (const float side : {-1.0F, 1.0F}) {
      wall({side * (half.x + 1), 0, 0}, {1, 20, 20}, 0.55F);
      wall({0, 0, side * (half.z + 1)}, {20, 20, 1}, 0.55F);
    }
    for (int i = dice_.count(1, 9); i > 0; --i) furniture();
    scatter(static_cast<int>(dice_.scale(3, 45)), 0.9F);
    return layout_;
  }

  // Things in the air, with no floor or upright to go by.
  Layout jumble() {
    place_camera(2, {0.5F, kHalfTurn, 0.5F}, 0);
    dice_.chance(0.5F) ? daylight() : lamp({0, -4, 0}, all(3));
    const Pose& camera = scene_.camera.start;
    for (int i = dice_.count(0, 3); i > 0; --i) {
      Pose pose = camera.turned(dice_.around(all(0.9F)));
      pose.origin = camera.global({0, 0, dice_.scale(5, 25)});
      add(Shape::box, pose, {60, 60, 0.1F}, any_material(dice_, 3), false);
    }
    scatter(static_cast<int>(dice_.scale(8, 70)), 1.5F);
    return layout_;
  }

 private:
  void add(Shape shape, const Pose& pose, Vec half, const Material& material,
           bool casts_shadow = true) {
    if (scene_.count < kMostThings)
      scene_.things[scene_.count++] = {shape, casts_shadow, half, {pose, pose}, material};
  }
  void add_part(Shape shape, Pose pose, Vec offset, Vec half, const Material& material,
                Vec angles = {}) {
    pose.origin = pose.global(offset);
    add(shape, pose.turned(angles), half, material);
  }
  void group_since(int first, bool is_vehicle = false) {
    if (scene_.count > first) layout_.groups.push_back({first, scene_.count, is_vehicle});
  }
  Shape any_shape() { return static_cast<Shape>(dice_.count(0, 3) % 3); }

  void place_camera(float height, Vec wobble, float pitch) {
    const Pose pose = Pose{{0, -height, 0}}.turned(dice_.around(wobble) - Vec{pitch, 0, 0});
    scene_.camera = {pose, pose};
  }

  void daylight() {
    const Vec sun = unit({dice_.around(1), -dice_.between(0.3F, 1.2F), dice_.around(1)});
    const float strength = dice_.chance(0.3F) ? dice_.between(0, 0.5F) : dice_.scale(1.5F, 9);
    scene_.lights[0] = {sun * kFar, Vec{1.05F, 1, 0.85F} * strength, kFar};
    scene_.ambient = {0.9F, 1, 1.15F};
    scene_.sky = Vec{dice_.between(0.35F, 1), dice_.between(0.7F, 1), 1} * dice_.scale(1, 6);
    scene_.clouds = dice_.chance(0.5F) ? dice_.scale(0.05F, 0.6F) : 0;
  }

  void lamp(Vec centre, Vec reach) {
    scene_.lights[0] = {centre + dice_.around(reach), all(dice_.scale(0.15F, 4)),
                        dice_.scale(1.5F, 6)};
    scene_.ambient = all(1) + dice_.around(all(0.15F));
    scene_.sky = all(dice_.scale(0.05F, 2));
  }

  void roadside(float side, float kerb) {
    if (dice_.chance(0.8F)) {
      const Pose verge = Pose{{side * (kerb + 30), 1 - dice_.between(0.02F, 0.2F), 0}};
      const float bank = dice_.chance(0.3F) ? dice_.between(0, 0.4F) : 0;
      Pose banked = verge.turned({0, 0, -side * bank});
      banked.origin = banked.origin + Vec{0, -30 * std::sin(bank), 0};
      add(Shape::box, banked, {30, 1, 200},
          dice_.chance(0.55F) ? grass(dice_, dice_.scale(0.02F, 0.1F)) : road(dice_));
    }
    const auto beside = [&](float nearest, float farthest) {
      return Vec{side * (kerb + dice_.between(nearest, farthest)), 0, dice_.scale(5, 70)};
    };
    for (int i = dice_.chance(0.6F) ? dice_.count(1, 5) : 0; i > 0; --i) {
      const Vec half{dice_.between(2, 6), dice_.between(1.5F, 8), dice_.between(3, 10)};
      add(Shape::box, {beside(1.5F, 8) + Vec{side * half.x, -half.y, 0}}, half, facade(dice_));
    }
    for (int i = dice_.chance(0.4F) ? dice_.count(2, 5) : 0; i > 0; --i)
      car({side * (0.6F * kerb + 1), 0, 5.5F * static_cast<float>(i) + dice_.around(0.6F)});
    for (int i = dice_.count(0, 9); i > 0; --i) plant(beside(1, 10));
    for (int i = dice_.count(0, 6); i > 0; --i) post(beside(0, 3));
    if (dice_.chance(0.45F)) {
      const float height = dice_.between(0.3F, 1.1F);
      const Pose pose = Pose{beside(0, 3) - Vec{0, height, 0}}.turned({0, dice_.around(0.1F), 0});
      add(Shape::box, pose, {0.01F, height, dice_.between(4, 30)},
          dice_.chance(0.65F) ? fence(dice_, dice_.scale(0.06F, 0.5F)) : any_material(dice_, 1));
    }
  }

  void plant(Vec foot) {
    const bool is_tree = dice_.chance(0.55F);
    const float radius = is_tree ? dice_.between(1, 3) : dice_.between(0.4F, 1.6F);
    const float trunk = is_tree ? dice_.between(2, 4) : 0;
    if (is_tree) {
      const float girth = dice_.scale(0.06F, 0.35F);
      add_part(Shape::cylinder, {foot}, {0, -trunk, 0}, {girth, trunk, girth},
               any_material(dice_, 0.5F), dice_.around(all(0.08F)));
    }
    Material leaves = foliage(dice_, dice_.scale(0.04F, 0.15F));
    for (int i = dice_.count(1, 4); i > 0; --i, leaves.seed = dice_.bits()) {
      add_part(Shape::ellipsoid, {foot},
               Vec{0, -trunk - 0.7F * radius, 0} + dice_.around(all(radius / 2)),
               (all(0.8F) + dice_.around(all(0.3F))) * radius, leaves);
    }
  }

  void post(Vec foot) {
    const float height = dice_.scale(0.4F, 4);
    const float girth = dice_.scale(0.02F, 0.12F);
    add_part(Shape::cylinder, {foot}, {0, -height, 0}, {girth, height, girth},
             plain_material(dice_, 1));
    if (dice_.chance(0.5F)) {
      add_part(Shape::box, {foot}, {0, -1.8F * height, -girth},
               {dice_.scale(0.15F, 1.2F), dice_.scale(0.04F, 0.5F), 0.02F},
               any_material(dice_, 0.5F));
    }
  }

  void car(Vec foot) {
    const int first = scene_.count;
    const Pose pose =
        Pose{foot}.turned({0, dice_.around(dice_.chance(0.75F) ? 0.12F : kHalfTurn), 0});
    const Vec half{dice_.between(0.75F, 1.05F), dice_.scale(0.28F, 0.6F),
                   dice_.between(1.7F, 2.4F)};
    const Material paint = lacquer(dice_, 1);
    // A cylinder that lies across it rounds the nose and the tail.
    const Vec lying{0, 0, kHalfTurn / 2};
    add_part(Shape::box, pose, {0, -0.25F - half.y, 0}, half * Vec{1, 1, 0.85F}, paint);
    add_part(Shape::cylinder, pose, {0, -0.25F - half.y, 0},
             {1.15F * half.y, 0.97F * half.x, 1.05F * half.z}, paint, lying);
    Material windows = lacquer(dice_, 1);
    windows.colour = all(dice_.scale(0.01F, 0.1F));
    if (dice_.chance(0.4F)) windows.mirror = 0, windows.clearness = dice_.between(0.1F, 0.5F);
    const Vec cabin{0, -0.25F - 2 * half.y, dice_.around(0.4F)};
    if (dice_.chance(0.5F)) {
      add_part(Shape::ellipsoid, pose, cabin, {half.x, 0.65F, 0.7F * half.z}, windows);
      add_part(Shape::ellipsoid, pose, {0, -0.25F - half.y, 0}, half * Vec{1.15F, 1.5F, 1.1F},
               paint);
    } else {
      add_part(Shape::cylinder, pose, cabin, {0.6F, 0.85F * half.x, 0.65F * half.z}, windows,
               lying);
    }
    Material tyre = any_material(dice_, 0.3F);
    tyre.colour = all(0.02F);
    for (const float end : {-0.6F, 0.6F})
      add_part(Shape::cylinder, pose, {0, -0.32F, end * half.z}, {0.32F, half.x + 0.02F, 0.32F},
               tyre, lying);
    for (int i = 0; i < 2; ++i) {
      add_part(Shape::box, pose,
               {dice_.around(0.7F * half.x), -0.25F - half.y * dice_.between(0.6F, 1.4F), -half.z},
               {dice_.between(0.1F, 0.3F), 0.07F, 0.06F}, any_material(dice_, 0.2F));
    }
    group_since(first, true);
  }

  // What a random pixel sees, or a point on the way there.
  Vec somewhere_in_view(float nearest, float least_share) {
    const Ray ray = ray_through(scene_, dice_.around(0.55F) * static_cast<float>(scene_.size.width),
                                dice_.around(0.55F) * static_cast<float>(scene_.size.height), 0);
    const float behind = smaller(trace(scene_, ray).distance, 20 * nearest);
    return ray.at(larger(behind * dice_.between(least_share, 1), nearest * dice_.between(1, 1.5F)));
  }

  // A table, shelves or a cupboard.
  void furniture() {
    const int first = scene_.count;
    Vec foot = somewhere_in_view(1.8F, 0.7F);
    foot.y = 0;
    const Pose pose = Pose{foot}.turned({0, dice_.chance(0.5F) ? 0 : dice_.around(kHalfTurn), 0});
    const Vec half{dice_.scale(0.2F, 0.9F), dice_.scale(0.2F, 1), dice_.scale(0.15F, 0.5F)};
    const Material material = any_material(dice_, 0.5F);
    if (dice_.chance(0.4F)) {
      add_part(Shape::box, pose, {0, -half.y, 0}, half, material);
    } else {
      const float thick = dice_.scale(0.008F, 0.04F);
      for (int leg = 0; leg < 4; ++leg) {
        add_part(Shape::box, pose,
                 half * Vec{leg % 2 == 0 ? 0.9F : -0.9F, -1, leg < 2 ? 0.9F : -0.9F},
                 {thick, half.y, thick}, material);
      }
      const int boards = dice_.count(1, 3);
      for (int board = 1; board <= boards; ++board) {
        add_part(Shape::box, pose,
                 {0, -2 * half.y * static_cast<float>(board) / static_cast<float>(boards), 0},
                 {half.x, thick, half.z}, material);
      }
    }
    group_since(first);
  }

  // Odd things of every size, each of one part or several.
  void scatter(int count, float nearest) {
    for (; count > 0; --count) {
      const int first = scene_.count;
      Pose pose{somewhere_in_view(nearest, dice_.chance(0.5F) ? 0.95F : 0.45F)};
      const float pixel = length(pose.origin - scene_.camera.start.origin) / scene_.focal;
      const float size = pixel * (dice_.chance(0.25F) ? dice_.scale(50, 150) : dice_.scale(8, 70));
      pose = pose.turned(dice_.around(dice_.chance(0.5F) ? Vec{0, kHalfTurn, 0} : all(kHalfTurn)));
      Material material = any_material(dice_, 2 * size);
      if (dice_.chance(0.12F)) material = lacquer(dice_, size);
      const float kind = dice_.between(0, 1);
      if (kind < 0.18F) {
        const float girth = pixel * dice_.scale(1, 8);
        if (dice_.chance(0.3F)) pose = pose.turned({0, 0, kHalfTurn / 2});
        add(Shape::cylinder, pose, {girth, pixel * dice_.scale(30, 200), girth}, material);
      } else if (kind < 0.23F) {
        add(Shape::box, pose, {1.5F * size, 1.5F * size, pixel},
            fence(dice_, pixel * dice_.scale(7, 60)));
      } else if (kind < 0.3F) {
        material.cutout = Cutout::leaves;
        material.cut_period = pixel * dice_.scale(12, 70);
        material.solid_share = dice_.between(0.3F, 0.6F);
        add(Shape::ellipsoid, pose, all(1.4F * size), material);
      } else {
        const int parts = dice_.chance(0.5F) ? 1 : dice_.count(2, 5);
        for (int part = 0; part < parts; ++part) {
          const Vec half{dice_.scale(0.15F, 1), dice_.scale(0.3F, 1.3F), dice_.scale(0.1F, 1)};
          add_part(any_shape(), pose, dice_.around(all(0.7F * size)), half * size, material,
                   dice_.around(all(part % 2 == 0 ? 0 : 1)));
          if (dice_.chance(0.4F)) material = any_material(dice_, size);
        }
      }
      group_since(first);
    }
  }

  Dice& dice_;
  Scene& scene_;
  Layout layout_;
};

}  // namespace

Layout furnish(Dice& dice, Scene& scene) {
  Builder builder(dice, scene);
  const float kind = dice.between(0, 1);
  return kind < 0.4F ? builder.street() : kind < 0.8F ? builder.room() : builder.jumble();
}

}  // namespace costvol::training
