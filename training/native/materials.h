// Random surfaces. `size` is that of the thing, or of the detail that suits it.
#pragma once

#include "training/native/dice.h"
#include "training/native/scene.h"

namespace costvol::training {

Vec random_colour(Dice& dice);

Material any_material(Dice& dice, float size);
Material plain_material(Dice& dice, float size);
Material lacquer(Dice& dice, float size);
Material road(Dice& dice);
Material facade(Dice& dice);
/// Its truth is smooth, as a laser scanner's is, although what the cameras see is not.
Material grass(Dice& dice, float blade);
Material foliage(Dice& dice, float leaf);
Material fence(Dice& dice, float period);

}  // namespace costvol::training
