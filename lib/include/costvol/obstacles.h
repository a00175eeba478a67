// What a planner needs of a depth map: a thin cloud, the ground, and a planar scan.
//
//   costvol::DepthOutputs outputs;
//   outputs.obstacles.scan = scan;  // Float32, with pipeline.scan_layout().bearings elements.
//   pipeline.run(left, right, outputs);
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// (a, b, c, d): the point (x, y, z) is a x + b y + c z + d above it.
using GroundPlane = std::array<float, 4>;

/// Lengths are in metres. Directions and planes are in the cloud's frame, which is the rectified
/// left camera's unless `DepthOptions::transform` says otherwise.
struct ObstacleOptions {
  float voxel_size = 0.1F;
  int min_voxel_points = 4;

  /// Unset, it is fitted to each frame.
  std::optional<GroundPlane> ground_plane = std::nullopt;
  /// About where a fitted ground faces. Unset, that is the top of the image.
  std::optional<std::array<float, 3>> up = std::nullopt;
  float max_tilt_degrees = 40;  ///< Between that and the ground's normal.

  /// What lies between these heights above the ground is an obstacle.
  float min_height = 0.2F;
  float max_height = 2;
  /// Unset, it is where the disparity falls to 3 px, and at most 20 m. `max_depth` lowers it.
  std::optional<float> max_range = std::nullopt;
  float bearing_degrees = 0.5F;  ///< From one bearing to the next.
  /// An obstacle has this many points at one bearing and range, on the even rows.
  int min_scan_points = 8;

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// All are float32, with any strides. Leave out the ones that you do not need.
struct ObstacleOutputs {
  /// (`most_voxels`, 3): the mean point of each voxel that has enough, in the order in which the
  /// image's rows first meet them. The rest is NaN.
  View voxels = {};
  /// (4): a GroundPlane with a unit normal, or NaN if none is seen.
  View ground = {};
  /// (height, width): each point's height above the ground, or NaN.
  View height = {};
  /// (`ScanLayout::bearings`): the level distance from the camera to the nearest obstacle. As in
  /// ROS's REP 117, it is -infinity if that is too near, +infinity if the way is seen to be free,
  /// and NaN if that is unknown.
  View scan = {};
};

/// Bearings are in radians, and rise to the left of where the camera looks.
struct ScanLayout {
  int bearings;
  float first_bearing;
  float bearing_step;
  float min_range;
  float max_range;
};

/// The rows of a host view of `ObstacleOutputs::voxels` that hold a point.
std::int64_t count_voxels(const ConstView& voxels);

}  // namespace costvol
#pragma GCC visibility pop
