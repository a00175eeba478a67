// KITTI's calib_cam_to_cam.txt and calib.txt, and KITTI-360's perspective.txt.
#include "core/message.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {

StereoRig read_kitti(const Input& input) {
  const Entries& entries = input.entries;
  // KITTI-360 numbers its colour cameras 0 and 1.
  const bool has_colour_pair =
      entries.has_any({"P2", "P3", "P_rect_02", "P_rect_03", "K_02", "K_03"});
  const auto cameras =
      input.options.cameras.value_or(has_colour_pair ? std::pair{2, 3} : std::pair{0, 1});
  const auto [left, right] = cameras;
  const auto key = [](const char* name, int camera) { return concat(name, "_0", camera); };
  const auto has_either = [&](const char* name) {
    return entries.has(key(name, cameras.first)) || entries.has(key(name, cameras.second));
  };
  const bool has_raw = has_either("K") || has_either("D");
  const bool has_rectified = has_either("P_rect") || has_either("S_rect") || has_either("R_rect");
  StereoRig rig;
  if (!has_raw && !has_rectified) {
    rig.rectified = read_projections(entries, concat("P", left), concat("P", right));
    return rig;
  }
  if (has_rectified) {
    rig.rectified = read_projections(entries, key("P_rect", left), key("P_rect", right));
    rig.rectified->size = read_size(entries, key("S_rect", left));
  }
  if (!has_raw) return rig;

  const auto camera = [&](int index) {
    Camera result = read_camera(entries, key("K", index), key("D", index), Lens::pinhole);
    result.size = read_size(entries, key("S", index));
    if (!result.size) fail(key("S", index), " is missing");
    return result;
  };
  // Each pose is relative to camera 0.
  const Matrix3d rotation =
      read_rotation(entries, key("R", right)) * read_rotation(entries, key("R", left)).transpose();
  const Vector3d translation = read_matrix<3, 1>(entries, key("T", right)) -
                               rotation * read_matrix<3, 1>(entries, key("T", left));
  rig.raw = posed(key("T", right), camera(left), camera(right), rotation, translation);
  if (!has_rectified) return rig;
  if (!rig.rectified->size) fail(key("S_rect", left), " is missing");
  rig.rectified->left_rotation = read_rotation(entries, key("R_rect", left));
  rig.rectified->right_rotation = read_rotation(entries, key("R_rect", right));
  return rig;
}

}  // namespace costvol::calibration
