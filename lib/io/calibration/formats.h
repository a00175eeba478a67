// From each format's keys to a rig, in the file's own unit of length. Errors are InvalidArgument,
// and name a key.
#pragma once

#include <functional>

#include "costvol/rig.h"
#include "io/calibration/entries.h"

namespace costvol::calibration {

struct Input {
  Entries entries;
  /// The second file's, for a format with a file for each camera.
  std::optional<Entries> other;
  RigOptions options;
  /// Reads a file that this one names.
  std::function<Entries(const std::string& name)> open;
};

StereoRig read_basalt(const Input& input);
StereoRig read_depthai(const Input& input);
StereoRig read_euroc(const Input& input);
StereoRig read_kalibr(const Input& input);
StereoRig read_kitti(const Input& input);
StereoRig read_middlebury(const Input& input);
StereoRig read_opencv(const Input& input);
StereoRig read_orb_slam(const Input& input);
StereoRig read_ost(const Input& input);
StereoRig read_ros(const Input& input);
StereoRig read_vins(const Input& input);
StereoRig read_zed(const Input& input);

/// Whether any key is a spelling of one of OpenCV's stereo matrices.
bool has_opencv_keys(const Entries& entries);

}  // namespace costvol::calibration
