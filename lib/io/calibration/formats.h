// From each format's keys to a rig. Errors are InvalidArgument, and name a key.
#pragma once

#include "costvol/rig.h"
#include "io/calibration/entries.h"

namespace costvol::calibration {

StereoRig read_kitti(const Entries& entries, std::pair<int, int> cameras);
StereoRig read_middlebury(const Entries& entries);
StereoRig read_opencv(const Entries& entries, double metres_per_unit, Lens lens);
StereoRig read_kalibr(const Entries& entries, std::optional<std::pair<int, int>> cameras);

struct RosCamera {
  Camera raw;
  Eigen::Matrix3d rotation;
  Eigen::Matrix<double, 3, 4, Eigen::DontAlign> projection;
};
RosCamera read_ros_camera(const Entries& entries);
/// In either order.
StereoRig join_ros_cameras(const RosCamera& one, const RosCamera& other);

}  // namespace costvol::calibration
