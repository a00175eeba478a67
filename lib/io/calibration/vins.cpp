// VINS-Fusion's settings, which name a file of camodocal's for each camera.
#include "core/message.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

Camera read_vins_camera(const Entries& entries) {
  const std::string model = folded(entries.word("model_type"));
  const auto keys = [&](const char* group, std::vector<std::string> names) {
    for (std::string& name : names) entries.number(name.insert(0, group));
    return names;
  };
  constexpr const char* kProjection = "projection_parameters.";
  constexpr const char* kDistortion = "distortion_parameters.";
  Camera camera;
  if (model == "pinhole") {
    camera = read_named_camera(entries, kProjection, kPinholeKeys,
                               keys(kDistortion, {"k1", "k2", "p1", "p2"}), Lens::pinhole);
  } else if (model == "pinholefull") {
    camera = read_named_camera(entries, kProjection, kPinholeKeys,
                               keys(kDistortion, {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"}),
                               Lens::pinhole);
  } else if (model == "kannalabrandt") {
    camera = read_named_camera(entries, kProjection, {"mu", "mv", "u0", "v0"},
                               keys(kProjection, {"k2", "k3", "k4", "k5"}), Lens::fisheye);
  } else {
    fail_for_lens("model_type", entries.word("model_type"),
                  "PINHOLE, PINHOLE_FULL and KANNALA_BRANDT");
  }
  camera.size = read_size(entries, "image_width", "image_height");
  return camera;
}

}  // namespace

StereoRig read_vins(const Input& input) {
  const Entries& entries = input.entries;
  if (!entries.has("cam0_calib"))
    fail("it is one camera's file, with no pose; give the settings that name it");
  const auto [left, right] = choose_cameras(input.options, false);
  const auto camera = [&](int index) {
    const std::string name = entries.word(concat("cam", index, "_calib"));
    try {
      return read_vins_camera(input.open(name));
    } catch (const InvalidArgument& error) {
      fail(excerpt(name), ": ", error.what());
    }
  };
  const Camera left_camera = camera(left);
  const Camera right_camera = camera(right);
  const Eigen::Isometry3d left_pose = read_pose(entries, concat("body_T_cam", left));
  const std::string key = concat("body_T_cam", right);
  return {posed_in_common(key, left_camera, left_pose, right_camera, read_pose(entries, key))};
}

}  // namespace costvol::calibration
