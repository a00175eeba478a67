// A stereo rig's calibration, and the files that hold one.
//
// Lengths are in metres. A camera's optical frame has x to the right, y down and z forward, and
// pixel centres lie at whole numbers.
#pragma once

#include <Eigen/Core>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "costvol/array.h"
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

  /// As in RectifiedRig.
  Camera scaled(ImageSize new_size) const;
  Camera cropped(int x, int y, ImageSize new_size) const;
};

/// Two cameras as they are mounted.
struct RawRig {
  Camera left;
  Camera right;
  /// A point p of the left camera's frame is at `rotation p + translation` in the right one's.
  Eigen::Matrix3d rotation = Eigen::Matrix3d::Identity();
  Eigen::Vector3d translation = Eigen::Vector3d::Zero();

  /// Throws InvalidArgument, also if the right camera is to the left of the left one, or behind it.
  void validate() const;
};

/// Where a rig's second camera is, seen from the first. The names "left" and "right" stand for
/// first and second also in a rig that is stacked.
enum class Mounting { right, below, above };
constexpr auto names_of(Mounting /*any*/) { return std::array{"right", "below", "above"}; }

/// Two ideal cameras with the same rows. Left pixel (x, y) with disparity d shows the point
///
///   z = fx baseline / (d + doffs),  (x - cx) z / fx,  (y - cy) z / fy
///
/// A stacked rig's have the same columns instead. Its disparity is vertical, and fy gives z.
struct RectifiedRig {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  double baseline = 0;
  double doffs = 0;  ///< The right camera's centre less the left one's, along the baseline.
  std::optional<ImageSize> size = std::nullopt;
  /// From each raw camera's frame to its rectified one.
  Eigen::Matrix3d left_rotation = Eigen::Matrix3d::Identity();
  Eigen::Matrix3d right_rotation = Eigen::Matrix3d::Identity();
  Mounting mounting = Mounting::right;

  /// A rectified image or map, turned so that its disparity runs along rows as a matcher takes it.
  /// It copies nothing, and changes nothing for cameras that are side by side.
  ConstView along_rows(const ConstView& image) const;
  View along_rows(const View& image) const;

  /// For the same images after resizing, or after cutting a part out. `scaled` needs `size`.
  RectifiedRig scaled(ImageSize new_size) const;
  RectifiedRig cropped(int x, int y, ImageSize new_size) const;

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

  /// The file names no lens, and its four coefficients would suit either. Then only the images can
  /// tell how to rectify; see `fit_rig`.
  bool lens_is_a_guess = false;
  /// The file shows that the cameras' own images are not rectified, but lacks their intrinsics.
  bool lacks_raw_cameras = false;

  /// Whether images of this size must be rectified. They need not be if there is no raw part, if
  /// only the rectified part has their size, or if rectifying would change nothing.
  bool needs_rectifying(ImageSize images) const;
  /// For images that are rectified already. Throws if the calibration is for another size.
  Rectification as_rectified(ImageSize images) const;

  /// For the cameras' images after resizing, or after cutting a part out. `scaled` needs the size
  /// that was calibrated.
  StereoRig scaled(ImageSize new_size) const;
  StereoRig cropped(int x, int y, ImageSize new_size) const;
};

/// The longest and the shortest baseline that is taken for metres unless the unit is given.
inline constexpr double kLongestUsualBaseline = 1.5;
inline constexpr double kShortestUsualBaseline = 0.001;

/// What a file may leave open. An error that one of these settles names it in `option()`.
struct RigOptions {
  /// The left and right camera of a file that numbers them. By default KITTI's colour cameras, 2
  /// and 3, or a file's own pair.
  std::optional<std::pair<int, int>> cameras = std::nullopt;
  /// The unit of the file's lengths, in place of its format's own. It is needed if the baseline is
  /// not a usual one.
  std::optional<double> metres_per_unit = std::nullopt;
  /// For files that name no lens.
  std::optional<Lens> lens = std::nullopt;
  /// Of the images that were calibrated.
  std::optional<ImageSize> size = std::nullopt;
  /// Of the images to come. It picks among the resolutions of a file that has several.
  std::optional<ImageSize> images = std::nullopt;
};

/// Recognises the format by content; the manual lists them. Throws FileError, with the file and the
/// key, if it is incomplete or ambiguous.
StereoRig read_rig(const std::filesystem::path& file, const RigOptions& options = {});
/// For a file of each camera, or OpenCV's intrinsics and extrinsics, in either order.
StereoRig read_rig(const std::filesystem::path& file, const std::filesystem::path& other_file,
                   const RigOptions& options = {});

/// The contents of a calibration file, or of a message. Errors start with its name.
struct RigText {
  std::string name;
  std::string bytes;
};
/// `read_rig` for one or two that are in memory.
StereoRig parse_rig(const std::vector<RigText>& texts, const RigOptions& options = {});

}  // namespace costvol
#pragma GCC visibility pop
