// Kalibr's chain of cameras, and EuRoC's sensor.yaml, which describes a camera in the same way.
#include <algorithm>

#include "core/message.h"
#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

Camera read_kalibr_camera(const Entries& entries, const std::string& prefix) {
  const auto model_of = [&](const std::string& key) { return entries.word(prefix + key); };
  if (entries.has(prefix + "camera_model") && folded(model_of("camera_model")) != "pinhole") {
    fail_for_lens(prefix + "camera_model", model_of("camera_model"), "pinhole");
  }
  const std::vector<double> intrinsics = entries.numbers(prefix + "intrinsics", 4);
  Camera camera;
  camera.matrix << intrinsics[0], 0, intrinsics[2], 0, intrinsics[1], intrinsics[3], 0, 0, 1;
  geometry::check_camera_matrix(prefix + "intrinsics", camera.matrix);
  const std::string model = folded(model_of("distortion_model"));
  if (model == "equidistant" || model == "equi") {
    camera.lens = Lens::fisheye;
  } else if (model != "radtan" && model != "radialtangential" && model != "plumbbob" &&
             model != "none") {
    fail_for_lens(prefix + "distortion_model", model_of("distortion_model"),
                  "radtan, equidistant and none");
  }
  const std::string key =
      entries.spelling({prefix + "distortion_coeffs", prefix + "distortion_coefficients"});
  if (model != "none") camera.distortion = entries.numbers(key);
  geometry::check_distortion(key, camera.lens, camera.distortion);
  camera.size = read_size(entries, prefix + "resolution");
  return camera;
}

// From a camera's frame to the IMU's, or else to that of the chain's camera `first`.
Eigen::Isometry3d read_kalibr_pose(const Entries& entries, int camera, int first, bool is_chained) {
  const auto key = [](int index, const char* name) { return concat("cam", index, ".", name); };
  if (!is_chained) {
    if (entries.has(key(camera, "T_imu_cam"))) return read_pose(entries, key(camera, "T_imu_cam"));
    return read_pose(entries, key(camera, "T_cam_imu")).inverse();
  }
  Eigen::Isometry3d pose = Eigen::Isometry3d::Identity();
  for (int index = first + 1; index <= camera; ++index)
    pose = read_pose(entries, key(index, "T_cn_cnm1")) * pose;
  return pose.inverse();
}

}  // namespace

StereoRig read_kalibr(const Input& input) {
  const Entries& entries = input.entries;
  const auto [left, right] = choose_cameras(input.options, entries.has("cam2.intrinsics"));
  const Camera left_camera = read_kalibr_camera(entries, concat("cam", left, "."));
  const Camera right_camera = read_kalibr_camera(entries, concat("cam", right, "."));
  const std::string last = concat("cam", std::max(left, right), ".");
  const bool is_chained =
      entries.has(last + "T_cn_cnm1") || !entries.has_any({last + "T_imu_cam", last + "T_cam_imu"});
  const int first = std::min(left, right);
  const Eigen::Isometry3d left_pose = read_kalibr_pose(entries, left, first, is_chained);
  return {posed_in_common(last + (is_chained ? "T_cn_cnm1" : "T_cam_imu"), left_camera, left_pose,
                          right_camera, read_kalibr_pose(entries, right, first, is_chained))};
}

StereoRig read_euroc(const Input& input) {
  if (!input.other) fail("it is one camera's sensor.yaml; give the other camera's file too");
  std::array cameras = {read_kalibr_camera(input.entries, ""),
                        read_kalibr_camera(*input.other, "")};
  std::array poses = {read_pose(input.entries, "T_BS"), read_pose(*input.other, "T_BS")};
  const Vector3d place = (poses[0].inverse() * poses[1]).translation();
  const int left = geometry::mounting_of(place) == Mounting::right && place.x() < 0 ? 1 : 0;
  return {posed_in_common("T_BS", cameras.at(left), poses.at(left), cameras.at(1 - left),
                          poses.at(1 - left))};
}

}  // namespace costvol::calibration
