// A camera's path: its files, its errors, and its picture.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "costvol/motion.h"

#pragma GCC visibility push(default)
namespace costvol {

/// For each frame, from its left camera to a common frame.
using Poses = std::vector<CameraMotion::Transform>;

/// A row of KITTI's: the 12 numbers of [R | t], and a newline.
std::string kitti_row(const CameraMotion::Transform& pose);
/// A row of TUM's: `time` as it is, x y z, a quaternion x y z w, and a newline.
std::string tum_row(std::string_view time, const CameraMotion::Transform& pose);

/// Reads rows of either kind. Commas, semicolons and tabs may part the numbers, and empty lines,
/// comments after # and a title line are skipped. Throws FileError.
Poses read_poses(const std::filesystem::path& path);

/// Errors of motion between two frames. Add them up to pool runs.
struct OdometryScore {
  /// Of each step, in metres and degrees.
  std::vector<double> step_shifts;
  std::vector<double> step_turns;
  /// KITTI's drift, in percent and in degrees a metre: of each stretch of 100, 200 and so on to
  /// 800 m that starts at a tenth frame.
  std::vector<double> stretch_shifts;
  std::vector<double> stretch_turns;
  double end_shift = 0;  ///< From the first frame to the last, in metres.
  double distance = 0;   ///< Of the true path.

  OdometryScore& operator+=(const OdometryScore& other);
};

/// Throws InvalidArgument unless both have as many poses, and at least two.
OdometryScore score_odometry(const Poses& estimate, const Poses& truth);

/// The path from above as uint8 RGB, with a scale. The first camera looks up the picture, and the
/// colour goes from blue to red with time.
Array draw_trajectory(const Poses& poses);

}  // namespace costvol
#pragma GCC visibility pop
