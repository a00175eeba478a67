// From the record that the kernels keep to what a caller reads.
#pragma once

#include "costvol/motion.h"
#include "kernels/motion/fit.h"

namespace costvol::motion {

StereoCamera camera_of(const RectifiedRig& rig);

/// Null if there has been no step.
CameraMotion camera_motion_of(const Track* track);

}  // namespace costvol::motion
