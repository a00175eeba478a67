// The results of OpenCV's stereoCalibrate and stereoRectify.
#include <algorithm>

#include "core/message.h"
#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

// Q takes (x, y, d, 1) to a point, at any scale.
RectifiedRig read_reprojection(const Entries& entries) {
  const Eigen::Matrix4d q = read_matrix<4, 4>(entries, "Q");
  if (!(q(2, 3) / q(0, 0) > 0 && q(2, 3) / q(1, 1) > 0)) {
    fail(
        "Q is no reprojection matrix; its diagonal's first two and its focal length must have one "
        "sign");
  }
  const double baseline = q(0, 0) / q(3, 2);
  geometry::check_baseline("Q", {baseline, 0, 0});
  return {q(2, 3) / q(0, 0),  q(2, 3) / q(1, 1), -q(0, 3) / q(0, 0),
          -q(1, 3) / q(1, 1), baseline,          q(3, 3) / q(3, 2)};
}

}  // namespace

StereoRig read_opencv(const Entries& entries, double metres_per_unit, Lens lens) {
  const auto has_any = [&](std::initializer_list<const char*> keys) {
    return std::ranges::any_of(keys, [&](const char* key) { return entries.has(key); });
  };
  std::optional<ImageSize> size = read_size(entries, entries.spelling({"image_width", "width"}),
                                            entries.spelling({"image_height", "height"}));
  if (!size)
    size = read_size(entries, entries.spelling({"image_size", "imageSize", "size", "Size"}));
  const auto in_metres = [&](RectifiedRig rig) {
    rig.baseline *= metres_per_unit;
    rig.size = size;
    return rig;
  };
  const auto projections = [&] { return in_metres(read_projections(entries, "P1", "P2")); };

  if (!has_any({"M1", "K1", "D1", "M2", "K2", "D2"})) {
    if (has_any({"P1", "P2"})) return {std::nullopt, projections()};
    if (entries.has("Q")) return {std::nullopt, in_metres(read_reprojection(entries))};
    if (has_any({"R", "T"})) fail("M1 is missing; give the file with the intrinsics too");
    fail(
        "it is no calibration that costvol knows: that would have P_rect_02 or P2 (KITTI), cam0 "
        "(Middlebury, Kalibr), "
        "M1, P1 or Q (OpenCV), or camera_matrix (ROS)");
  }
  Camera left = read_camera(entries, entries.spelling({"M1", "K1"}), "D1", lens);
  Camera right = read_camera(entries, entries.spelling({"M2", "K2"}), "D2", lens);
  left.size = right.size = size;
  StereoRig rig;
  if (has_any({"R1", "R2"}) && has_any({"P1", "P2"})) {
    rig.rectified = projections();
    rig.rectified->left_rotation = read_rotation(entries, "R1");
    rig.rectified->right_rotation = read_rotation(entries, "R2");
  }
  if (rig.rectified && !has_any({"R", "T"})) {
    rig.raw = posed_by(*rig.rectified, left, right);
    return rig;
  }
  if (!has_any({"R", "T"})) fail("R and T are missing; give the file with the extrinsics too");
  const Matrix3d rotation = read_rotation(entries, "R");
  rig.raw = posed("T", left, right, rotation, read_matrix<3, 1>(entries, "T") * metres_per_unit);
  return rig;
}

}  // namespace costvol::calibration
