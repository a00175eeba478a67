// A whole scene from a seed: its layout, and what changes between its two views.
#pragma once

#include <memory>

#include "training/native/scene.h"

namespace costvol::training {

std::unique_ptr<Scene> make_scene(std::uint64_t seed, Size size, bool is_stereo);

}  // namespace costvol::training
