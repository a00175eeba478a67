// ROS's camera_info, as a file or a printed message for each camera, and its calibrator's ost.txt.
#include <Eigen/LU>
#include <algorithm>

#include "core/message.h"
#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

struct RosCamera {
  Camera raw;
  Matrix3d rotation;
  Projection projection;
  std::string name;
  bool names_lens;
};

// The matrices are the whole sensor's. The images are its region of interest, and then binned.
void follow_images(const Entries& entries, RosCamera& camera) {
  const auto whole = [&](const char* key) {
    return static_cast<int>(std::clamp(entries.number_or(key, 0), -1e9, 1e9));
  };
  const Matrix3d before = camera.raw.matrix;
  if (const ImageSize region{whole("roi.width"), whole("roi.height")}; region != ImageSize()) {
    camera.raw = camera.raw.cropped(whole("roi.x_offset"), whole("roi.y_offset"), region);
  }
  const int across = std::max(whole("binning_x"), 1);
  const int down = std::max(whole("binning_y"), 1);
  if (across > 1 || down > 1) {
    if (!camera.raw.size) fail("it has a binning, but no width and height");
    // Pixels that fill no whole bin are dropped.
    const ImageSize bins{camera.raw.size->width / across, camera.raw.size->height / down};
    camera.raw = camera.raw.cropped(0, 0, {bins.width * across, bins.height * down}).scaled(bins);
  }
  if (camera.raw.matrix != before)
    camera.projection = camera.raw.matrix * before.inverse() * camera.projection;
}

// The short keys are those of a printed message.
RosCamera read_ros_camera(const Entries& entries, std::optional<Lens> given_lens) {
  const std::string model =
      entries.has("distortion_model") ? folded(entries.word("distortion_model")) : "";
  const bool is_fisheye =
      model.empty() ? given_lens == Lens::fisheye : model == "equidistant" || model == "fisheye";
  if (!is_fisheye && !model.empty() && model != "plumbbob" && model != "rationalpolynomial") {
    fail_for_lens("distortion_model", entries.word("distortion_model"),
                  "plumb_bob, rational_polynomial and equidistant");
  }
  if (given_lens && (given_lens == Lens::fisheye) != is_fisheye)
    fail("distortion_model is ", excerpt(entries.word("distortion_model")),
         ", which is not the lens that was given");
  const std::string distortion_key =
      entries.spelling({"distortion_coefficients", "D", "distortion"});
  Camera raw{read_camera_matrix(entries, entries.spelling({"camera_matrix", "K"})),
             entries.numbers(distortion_key), is_fisheye ? Lens::fisheye : Lens::pinhole};
  // Some drivers pad a fisheye's coefficients to five.
  if (is_fisheye && raw.distortion.size() == 5 && raw.distortion.back() == 0)
    raw.distortion.pop_back();
  geometry::check_distortion(distortion_key, raw.lens, raw.distortion);
  raw.size = read_size(entries, entries.spelling({"image_width", "width"}),
                       entries.spelling({"image_height", "height"}));
  const Projection projection =
      read_matrix<3, 4>(entries, entries.spelling({"projection_matrix", "P", "projection"}));
  const std::string name_key = entries.has("camera_name") ? "camera_name" : "header.frame_id";
  RosCamera camera{
      raw, read_rotation(entries, entries.spelling({"rectification_matrix", "R", "rectification"})),
      projection, entries.has(name_key) ? folded(entries.word(name_key)) : "",
      !model.empty() || given_lens};
  follow_images(entries, camera);
  return camera;
}

// A projection's last column is minus the camera's place, times the focal length.
bool is_reversed(const RosCamera& one, const RosCamera& other) {
  const Vector3d place = one.projection.col(3) - other.projection.col(3);
  const auto is_called = [](const RosCamera& camera, const char* side) {
    return camera.name.find(side) != std::string::npos;
  };
  // Names come first, so that a rig whose cameras were swapped is refused.
  if (is_called(one, "left") != is_called(other, "left") &&
      is_called(one, "right") != is_called(other, "right"))
    return is_called(other, "left");
  if (geometry::mounting_of(place) == Mounting::right) return place.x() < 0;
  return other.projection.col(3).isZero();
}

StereoRig read_both(const Entries& first, const Entries& second, std::optional<Lens> lens) {
  RosCamera left = read_ros_camera(first, lens);
  RosCamera right = [&] {
    try {
      return read_ros_camera(second, lens);
    } catch (const InvalidArgument& error) {
      fail_naming(error.option(), "in the second camera, ", error.cause());
    }
  }();
  if (is_reversed(left, right)) std::swap(left, right);
  RectifiedRig rectified = from_projections("the left projection_matrix", left.projection,
                                            "the right projection_matrix", right.projection);
  rectified.size = left.raw.size;
  rectified.left_rotation = left.rotation;
  rectified.right_rotation = right.rotation;
  const RawRig raw = posed_by(rectified, left.raw, right.raw);
  return {raw, rectified, !left.names_lens && !right.names_lens && may_be_fisheye(raw)};
}

}  // namespace

StereoRig read_ros(const Input& input) {
  if (!input.other) fail("it has one camera_matrix; give the other camera's file too");
  return read_both(input.entries, *input.other, input.options.lens);
}

StereoRig read_ost(const Input& input) {
  const Entries second = input.other ? input.other->inside("ost.0") : input.entries.inside("ost.1");
  if (second.keys().empty()) fail("it has one camera; give the other camera's file too");
  return read_both(input.entries.inside("ost.0"), second, input.options.lens);
}

}  // namespace costvol::calibration
