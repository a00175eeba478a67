#include "training/native/materials.h"

namespace costvol::training {

Vec random_colour(Dice& dice) {
  const float grey = dice.chance(0.3F) ? dice.between(0.4F, 0.9F) : dice.scale(0.02F, 0.7F);
  const Vec tint = dice.around(all(dice.chance(0.6F) ? 0.2F : 1.1F));
  return Vec{std::exp(tint.x), std::exp(tint.y / 2), std::exp(tint.z)} * grey;
}

Material plain_material(Dice& dice, float size) {
  Material material;
  material.colour = random_colour(dice);
  material.second_colour =
      dice.chance(0.5F) ? random_colour(dice) : material.colour * dice.scale(0.3F, 2);
  material.seed = dice.bits();
  material.grain_frequency = all(dice.scale(0.7F, 8) / size);
  material.grain = dice.scale(0.004F, 0.08F);
  material.persistence = dice.between(0.5F, 1.25F);
  material.shine = dice.chance(0.4F) ? dice.scale(0.03F, 0.6F) : 0;
  return material;
}

Material any_material(Dice& dice, float size) {
  Material material = plain_material(dice, size);
  if (dice.chance(0.65F)) material.grain = dice.scale(0.05F, 0.7F);
  // Wood and brushed metal have a direction.
  if (dice.chance(0.25F))
    (dice.chance(0.5F) ? material.grain_frequency.x : material.grain_frequency.y) *=
        dice.scale(0.03F, 0.3F);
  if (dice.chance(0.55F)) {
    constexpr Pattern kPatterns[] = {Pattern::blobs,  Pattern::blobs,  Pattern::stripes,
                                     Pattern::checks, Pattern::bricks, Pattern::panes,
                                     Pattern::print,  Pattern::print};
    material.pattern = kPatterns[dice.count(0, std::size(kPatterns) - 1)];
    const bool is_picture =
        material.pattern == Pattern::print || material.pattern == Pattern::blobs;
    material.period = size * (is_picture ? dice.scale(0.15F, 1.5F) : dice.scale(0.04F, 1));
    material.aspect = dice.scale(0.4F, 2.5F);
    material.duty = dice.between(0.1F, 0.8F);
  }
  if (dice.chance(0.1F)) material.mirror = dice.scale(0.01F, 0.15F);
  return material;
}

Material lacquer(Dice& dice, float size) {
  Material material = plain_material(dice, size);
  material.shine = dice.between(0.2F, 1);
  material.mirror = dice.scale(0.02F, 0.25F);
  if (dice.chance(0.6F)) {
    material.pattern = dice.chance(0.5F) ? Pattern::panes : Pattern::bricks;
    material.period = size * dice.scale(0.5F, 2);
    material.aspect = dice.scale(0.3F, 1);
    material.duty = dice.between(0.1F, 0.6F);
  }
  return material;
}

Material road(Dice& dice) {
  Material material = plain_material(dice, 4);
  material.colour = all(dice.scale(0.08F, 0.4F)) * (all(1) + dice.around(all(0.08F)));
  material.grain = dice.scale(0.03F, 0.35F);
  material.persistence = dice.between(0.8F, 1.3F);
  material.shine = dice.chance(0.3F) ? dice.scale(0.02F, 0.3F) : 0;
  if (dice.chance(0.6F)) {
    material.pattern = Pattern::markings;
    material.second_colour = all(dice.between(0.5F, 0.9F));
    material.period = dice.between(2.5F, 4);
    material.aspect = dice.between(1, 4);
  } else if (dice.chance(0.6F)) {
    material.pattern = Pattern::bricks;
    material.second_colour = material.colour * dice.scale(0.4F, 1.3F);
    material.period = dice.scale(0.12F, 1.5F);
  }
  if (dice.chance(0.07F)) material.mirror = dice.scale(0.01F, 0.06F);
  return material;
}

Material facade(Dice& dice) {
  Material material = any_material(dice, 3);
  if (dice.chance(0.5F)) {
    material.pattern = Pattern::panes;
    material.period = dice.between(1.5F, 4);
    material.aspect = dice.between(0.8F, 1.6F);
    material.duty = dice.between(0.3F, 0.7F);
  }
  return material;
}

Material grass(Dice& dice, float blade) {
  Material material = plain_material(dice, 1);
  material.colour =
      Vec{dice.between(0.5F, 1.1F), 1, dice.between(0.3F, 0.7F)} * dice.scale(0.04F, 0.3F);
  material.grain_frequency = all(dice.scale(0.02F, 0.1F) / blade);
  material.grain = dice.between(0.4F, 1.1F);
  material.persistence = dice.between(0.9F, 1.3F);
  material.shine = 0;
  material.fuzz = blade * dice.scale(0.3F, 2.5F);
  material.fuzz_frequency = dice.scale(0.1F, 0.8F) / blade;
  return material;
}

Material foliage(Dice& dice, float leaf) {
  Material material = grass(dice, leaf);
  if (dice.chance(0.6F)) {
    material.cutout = Cutout::leaves;
    material.cut_period = leaf * dice.scale(2, 12);
    material.solid_share = dice.between(0.35F, 0.8F);
  }
  return material;
}

Material fence(Dice& dice, float period) {
  Material material = plain_material(dice, 10 * period);
  material.grain = dice.scale(0.02F, 0.3F);
  material.cutout = dice.chance(0.4F) ? Cutout::mesh : Cutout::rails;
  material.cut_period = period;
  material.solid_share =
      material.cutout == Cutout::mesh ? dice.scale(0.03F, 0.25F) : dice.scale(0.1F, 0.7F);
  return material;
}

}  // namespace costvol::training
