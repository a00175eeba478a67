// ROS's camera_info, a file for each camera.
#include "core/message.h"
#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {

RosCamera read_ros_camera(const Entries& entries) {
  const std::string model =
      entries.has("distortion_model") ? entries.word("distortion_model") : "plumb_bob";
  const bool is_fisheye = model == "equidistant" || model == "fisheye";
  if (!is_fisheye && model != "plumb_bob" && model != "rational_polynomial") {
    fail("distortion_model is ", excerpt(model),
         "; it must be plumb_bob, rational_polynomial or equidistant");
  }
  // The short keys are those of a printed message.
  const std::string distortion_key = entries.spelling({"distortion_coefficients", "D", "d"});
  if (!entries.has("distortion_model") && entries.numbers(distortion_key).size() == 4) {
    fail("distortion_model is missing, and four coefficients may be of either lens");
  }
  Camera raw{read_camera_matrix(entries, entries.spelling({"camera_matrix", "K", "k"})),
             entries.numbers(distortion_key), is_fisheye ? Lens::fisheye : Lens::pinhole};
  // Some drivers pad a fisheye's coefficients to five.
  if (is_fisheye && raw.distortion.size() == 5 && raw.distortion.back() == 0)
    raw.distortion.pop_back();
  geometry::check_distortion(distortion_key, raw.lens, raw.distortion);
  raw.size = read_size(entries, entries.spelling({"image_width", "width"}),
                       entries.spelling({"image_height", "height"}));
  const Projection projection =
      read_matrix<3, 4>(entries, entries.spelling({"projection_matrix", "P", "p"}));
  return {raw, read_rotation(entries, entries.spelling({"rectification_matrix", "R", "r"})),
          projection};
}

StereoRig join_ros_cameras(const RosCamera& one, const RosCamera& other) {
  const bool is_reversed = !one.projection.col(3).isZero() && other.projection.col(3).isZero();
  const RosCamera& left = is_reversed ? other : one;
  const RosCamera& right = is_reversed ? one : other;
  RectifiedRig rig = from_projections("the left projection_matrix", left.projection,
                                      "the right projection_matrix", right.projection);
  rig.size = left.raw.size;
  rig.left_rotation = left.rotation;
  rig.right_rotation = right.rotation;
  return {posed_by(rig, left.raw, right.raw), rig};
}

}  // namespace costvol::calibration
