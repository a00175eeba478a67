// Kalibr's chain of cameras.
#include <Eigen/Geometry>
#include <algorithm>

#include "core/message.h"
#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

Camera read_kalibr_camera(const Entries& entries, int index) {
  const auto key = [&](const char* name) { return concat("cam", index, ".", name); };
  if (entries.has(key("camera_model")) && entries.word(key("camera_model")) != "pinhole") {
    fail(key("camera_model"), " is ", excerpt(entries.word(key("camera_model"))),
         "; it must be pinhole");
  }
  const std::vector<double> intrinsics = entries.numbers(key("intrinsics"), 4);
  Camera camera;
  camera.matrix << intrinsics[0], 0, intrinsics[2], 0, intrinsics[1], intrinsics[3], 0, 0, 1;
  geometry::check_camera_matrix(key("intrinsics"), camera.matrix);
  const std::string model = entries.word(key("distortion_model"));
  if (model == "equidistant" || model == "equi") {
    camera.lens = Lens::fisheye;
  } else if (model != "radtan" && model != "radial-tangential" && model != "none") {
    fail(key("distortion_model"), " is ", excerpt(model),
         "; it must be radtan, equidistant or none");
  }
  if (model != "none") camera.distortion = entries.numbers(key("distortion_coeffs"));
  geometry::check_distortion(key("distortion_coeffs"), camera.lens, camera.distortion);
  camera.size = read_size(entries, key("resolution"));
  return camera;
}

}  // namespace

StereoRig read_kalibr(const Entries& entries, std::optional<std::pair<int, int>> cameras) {
  if (!cameras && entries.has("cam2.intrinsics"))
    fail("cam2 makes more than two cameras; choose the pair");
  const auto [left, right] = cameras.value_or(std::pair{0, 1});
  const Camera left_camera = read_kalibr_camera(entries, left);
  const Camera right_camera = read_kalibr_camera(entries, right);
  // Each camera has its pose relative to the one before it.
  Eigen::Isometry3d pose = Eigen::Isometry3d::Identity();
  std::string key;
  for (int index = std::min(left, right) + 1; index <= std::max(left, right); ++index) {
    key = concat("cam", index, ".T_cn_cnm1");
    const Eigen::Isometry3d step(read_matrix<4, 4>(entries, key));
    geometry::check_rotation(key + "'s upper left", step.linear());
    pose = step * pose;
  }
  if (left > right) pose = pose.inverse();
  return {posed(key, left_camera, right_camera, pose.linear(), pose.translation())};
}

}  // namespace costvol::calibration
