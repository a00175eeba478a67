// What stands in a scene, and how it is lit. Nothing moves yet.
#pragma once

#include <vector>

#include "training/native/dice.h"
#include "training/native/scene.h"

namespace costvol::training {

/// Consecutive things that belong together, such as a car's parts.
struct Group {
  int first;
  int end;
  bool is_vehicle;
};

struct Layout {
  bool is_street = false;
  std::vector<Group> groups;  ///< Those that may move.
};

/// The scene has its size and its focal length.
Layout furnish(Dice& dice, Scene& scene);

}  // namespace costvol::training
