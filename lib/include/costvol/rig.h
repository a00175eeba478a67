// A stereo rig's calibration, and the files that hold one.
//
// Lengths are in metres. A camera's optical frame has x to the right, y down and z forward, and
// pixel centres lie at whole numbers.
#pragma once

#include <Eigen/Core>
#include <array>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "costvol/array.h"
#include "costvol/error.h"
#include "costvol/image_size.h"

#pragma GCC visibility push(default)
namespace costvol {

enum class Lens {
  pinhole,  ///< OpenCV's k1 k2 p1 p2, and optionally k3, k4 k5 k6, s1 to s4, and two tilts.
  fisheye,  ///< Equidistant: k1 to k4.
};
constexpr auto names_of(Lens /*any*/) { return std::array{"pinhole", "fisheye"}; }

struct Camera {
  Eigen::Matrix3d matrix = Eigen::Matrix3d::Identity();
  std::vector<double> distortion = {};
  Lens lens = Lens::pinhole;
  std::optional<ImageSize> size = std::nullopt;
};

/// Two cameras as they are mounted.
struct RawRig {
  Camera left;
  Camera right;
  /// A point p of the left camera's frame is at `rotation p + translation` in the right one's.
  Eigen::Matrix3d rotation = Eigen::Matrix3d::Identity();
  Eigen::Vector3d translation = Eigen::Vector3d::Zero();

  /// Throws InvalidArgument, also unless the right camera is to the right of the left one.
  void validate() const;
};

/// Two ideal cameras with the same rows. Left pixel (x, y) with disparity d shows the point
///
///   z = fx baseline / (d + doffs),  (x - cx) z / fx,  (y - cy) z / fy
struct RectifiedRig {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  double baseline = 0;
  double doffs = 0;  ///< The right camera's cx less the left one's.
  std::optional<ImageSize> size = std::nullopt;
  /// From each raw camera's frame to its rectified one.
  Eigen::Matrix3d left_rotation = Eigen::Matrix3d::Identity();
  Eigen::Matrix3d right_rotation = Eigen::Matrix3d::Identity();

  /// Throws InvalidArgument naming the field that is out of bounds.
  void validate() const;
};

/// The way from a rig's images to rectified ones.
struct Rectification {
  RectifiedRig rig;  ///< With its size.
  /// Of both cameras' own images.
  ImageSize raw_size = {};
  /// For each rectified pixel, its (x, y) in the raw image: float32 (height, width, 2) on the host.
  /// NaN means that the camera does not see it. Both are absent if the images are rectified
  /// already.
  Array left_map = {};
  Array right_map = {};
};

/// It has either part, or both if the file also says how to rectify.
struct StereoRig {
  std::optional<RawRig> raw = std::nullopt;
  std::optional<RectifiedRig> rectified = std::nullopt;

  /// The file names no lens, and its four coefficients would suit either. They were taken as a
  /// pinhole's.
  bool lens_is_a_guess = false;

  /// Whether images of this size must be rectified. They need not be if there is no raw part, if
  /// only the rectified part has their size, or if rectifying would change nothing.
  bool needs_rectifying(ImageSize images) const;
  /// What the file leaves open, and may have been taken wrongly. Each names its RigOptions field.
  std::vector<Error> doubts(ImageSize images) const;
  /// For images that are rectified already. Throws if the calibration has another size.
  Rectification as_rectified(ImageSize images) const;
};

/// What a file may leave open.
struct RigOptions {
  /// The left and right camera of a KITTI or Kalibr file. By default KITTI's colour cameras, 2 and
  /// 3, or a Kalibr file's only two.
  std::optional<std::pair<int, int>> cameras = std::nullopt;
  /// For OpenCV's files, which state neither: metres and `pinhole` by default.
  std::optional<double> metres_per_unit = std::nullopt;
  std::optional<Lens> lens = std::nullopt;
  /// Of the images that were calibrated.
  std::optional<ImageSize> size = std::nullopt;
};

/// Reads KITTI, Middlebury, OpenCV (YAML, XML or JSON), ROS camera_info or Kalibr files, recognised
/// by content. Throws FileError, with the file and the key, if one is incomplete or ambiguous.
StereoRig read_rig(const std::filesystem::path& file, const RigOptions& options = {});
/// For ROS's two cameras, or OpenCV's intrinsics and extrinsics, in either order.
StereoRig read_rig(const std::filesystem::path& file, const std::filesystem::path& other_file,
                   const RigOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
