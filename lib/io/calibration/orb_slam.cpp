// The settings of ORB-SLAM 2 and 3.
#include "core/message.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

Camera read_orb_camera(const Entries& entries, const std::string& prefix, Lens lens) {
  // A misspelt coefficient would otherwise count as 0.
  for (const char* key :
       {"k1", "k2", lens == Lens::fisheye ? "k3" : "p1", lens == Lens::fisheye ? "k4" : "p2"}) {
    if (lens == Lens::fisheye || entries.has_any({prefix + "k1", prefix + "k2"}))
      entries.number(prefix + key);
  }
  const std::vector fisheye = {prefix + "k1", prefix + "k2", prefix + "k3", prefix + "k4"};
  const std::vector pinhole = {prefix + "k1", prefix + "k2", prefix + "p1", prefix + "p2",
                               prefix + "k3"};
  Camera camera = read_named_camera(entries, prefix, kPinholeKeys,
                                    lens == Lens::fisheye ? fisheye : pinhole, lens);
  camera.size = read_size(entries, "Camera.width", "Camera.height");
  return camera;
}

// The block by which its examples rectify, with OpenCV's matrices.
StereoRig read_orb_rectification(const Entries& entries) {
  RectifiedRig rig = read_projections(entries, "LEFT.P", "RIGHT.P");
  rig.left_rotation = read_rotation(entries, "LEFT.R");
  rig.right_rotation = read_rotation(entries, "RIGHT.R");
  const auto camera = [&](const std::string& side) {
    Camera result = read_camera(entries, side + ".K", side + ".D", Lens::pinhole);
    result.size = read_size(entries, side + ".width", side + ".height");
    return result;
  };
  const Camera left = camera("LEFT");
  rig.size = left.size;
  return {posed_by(rig, left, camera("RIGHT")), rig};
}

}  // namespace

StereoRig read_orb_slam(const Input& input) {
  const Entries& entries = input.entries;
  if (entries.has_any({"LEFT.K", "LEFT.P", "RIGHT.K", "RIGHT.P"}))
    return read_orb_rectification(entries);
  const std::string type =
      entries.has("Camera.type") ? folded(entries.word("Camera.type")) : "pinhole";
  if (type != "pinhole" && type != "rectified" && type != "kannalabrandt8") {
    fail_for_lens("Camera.type", entries.word("Camera.type"),
                  "PinHole, Rectified and KannalaBrandt8");
  }
  const Lens lens = type == "kannalabrandt8" ? Lens::fisheye : Lens::pinhole;
  const Camera left =
      read_orb_camera(entries, entries.has("Camera1.fx") ? "Camera1." : "Camera.", lens);
  if (type != "rectified" && entries.has_any({"Camera2.fx", "Stereo.T_c1_c2", "Tlr"})) {
    const std::string key = entries.spelling({"Stereo.T_c1_c2", "Tlr"});
    const Camera right = read_orb_camera(entries, "Camera2.", lens);
    return {
        posed_in_common(key, left, Eigen::Isometry3d::Identity(), right, read_pose(entries, key))};
  }
  if (lens == Lens::fisheye || left.distortion != std::vector<double>(5))
    fail("it has a distorted camera, and Camera2.fx is missing");
  const Matrix3d& k = left.matrix;
  const double baseline = entries.has("Camera.bf") && !entries.has("Stereo.b")
                              ? entries.number("Camera.bf") / k(0, 0)
                              : entries.number("Stereo.b");
  return {.rectified = RectifiedRig{k(0, 0), k(1, 1), k(0, 2), k(1, 2), baseline, 0, left.size}};
}

}  // namespace costvol::calibration
