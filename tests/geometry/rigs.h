// Made-up rigs, and what their cameras see of a known scene.
#pragma once

#include <Eigen/Geometry>

#include "costvol/depth.h"
#include "tests/stereo/scenes.h"

namespace costvol::test {

/// Two distorted cameras of 640x400, 12 cm apart and turned against each other by some degrees.
RawRig crooked_rig(Lens lens);

/// The distance along a unit ray, in the raw left camera's frame, to a wall, a floor and a ball.
double distance_to_scene(const Eigen::Vector3d& origin, const Eigen::Vector3d& direction);
/// Grey 8-bit images. The lens models are written out here, so they check the library's too.
Pair photograph(const RawRig& rig);

struct Recovery {
  double median_error;  ///< Of the distance, as a share of it.
  double density;
};
/// Compares the cloud of `photos` with the scene.
Recovery recover_scene(const Context& context, const Rectification& maps, const Pair& photos);

/// The rig in OpenCV's YAML.
std::string opencv_yaml(const RawRig& rig);

}  // namespace costvol::test
