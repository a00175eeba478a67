// Basalt's calibration JSON.
#include <cmath>

#include "core/message.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

Camera read_basalt_camera(const Entries& entries, int index) {
  const std::string type_key = concat("value0.intrinsics.", index, ".camera_type");
  const std::string type = folded(entries.word(type_key));
  const std::string prefix = concat("value0.intrinsics.", index, ".intrinsics.");
  std::vector<std::string> coefficients;
  if (type == "pinholeradtan8") {
    coefficients = {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};
  } else if (type == "kb4") {
    coefficients = {"k1", "k2", "k3", "k4"};
  } else if (type != "pinhole") {
    fail_for_lens(type_key, entries.word(type_key), "pinhole, pinhole-radtan8 and kb4");
  }
  for (std::string& key : coefficients) entries.number(key.insert(0, prefix));
  Camera camera = read_named_camera(entries, prefix, kPinholeKeys, coefficients,
                                    type == "kb4" ? Lens::fisheye : Lens::pinhole);
  const std::vector<double> sides = entries.numbers("value0.resolution");
  const std::size_t first = 2 * static_cast<std::size_t>(index);
  if (sides.size() < first + 2) fail("value0.resolution lacks camera ", index);
  camera.size = to_size("value0.resolution", sides[first], sides[first + 1]);
  return camera;
}

Eigen::Isometry3d read_basalt_pose(const Entries& entries, int index) {
  const std::string key = concat("value0.T_imu_cam.", index);
  const auto number = [&](const char* name) { return entries.number(key + name); };
  const Eigen::Quaterniond turn{number(".qw"), number(".qx"), number(".qy"), number(".qz")};
  if (!(std::abs(turn.norm() - 1) < 2e-3)) fail(key, " has no unit quaternion");
  return Eigen::Translation3d{number(".px"), number(".py"), number(".pz")} * turn.normalized();
}

}  // namespace

StereoRig read_basalt(const Input& input) {
  const Entries& entries = input.entries;
  const auto [left, right] = choose_cameras(input.options, entries.has("value0.T_imu_cam.2.px"));
  const Camera left_camera = read_basalt_camera(entries, left);
  const Camera right_camera = read_basalt_camera(entries, right);
  const Eigen::Isometry3d left_pose = read_basalt_pose(entries, left);
  return {posed_in_common("value0.T_imu_cam", left_camera, left_pose, right_camera,
                          read_basalt_pose(entries, right))};
}

}  // namespace costvol::calibration
