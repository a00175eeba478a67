// The JSON that a Luxonis OAK dumps. Each camera has a socket, and its pose to another one's.
#include "core/message.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

// The start of the keys of the camera in a socket, or nothing.
std::string find_socket(const Entries& entries, double socket) {
  for (int index = 0; entries.has(concat("cameraData.", index, ".0")); ++index) {
    if (entries.number(concat("cameraData.", index, ".0")) == socket)
      return concat("cameraData.", index, ".1.");
  }
  return "";
}

Camera read_depthai_camera(const Entries& entries, const std::string& prefix) {
  const double type = entries.number_or(prefix + "cameraType", 0);
  if (type != 0 && type != 1) {
    fail_for_lens(prefix + "cameraType",
                  type == 2   ? "Equirectangular"
                  : type == 3 ? "RadialDivision"
                              : concat(type),
                  "Perspective and Fisheye");
  }
  Camera camera =
      read_camera(entries, prefix + "intrinsicMatrix", prefix + "distortionCoeff", Lens::pinhole);
  if (type == 1) {
    camera.lens = Lens::fisheye;
    camera.distortion.resize(4);  // The list is padded to a pinhole's length.
  }
  camera.size = read_size(entries, prefix + "width", prefix + "height");
  return camera;
}

struct Chain {
  Eigen::Isometry3d pose = Eigen::Isometry3d::Identity();
  std::string end;
};

// From a camera's frame to that of the last one in its chain.
Chain follow_chain(const Entries& entries, const std::string& start) {
  constexpr int kMostCameras = 16;
  Chain chain{.end = start};
  for (int step = 0; step < kMostCameras; ++step) {
    const std::string key = chain.end + "extrinsics.";
    const std::string next = find_socket(entries, entries.number_or(key + "toCameraSocket", -1));
    if (next.empty()) return chain;
    Eigen::Isometry3d link = Eigen::Isometry3d::Identity();
    link.linear() = read_rotation(entries, key + "rotationMatrix");
    const double x = entries.number(key + "translation.x");
    const double y = entries.number(key + "translation.y");
    link.translation() = Vector3d(x, y, entries.number(key + "translation.z"));
    chain = {link * chain.pose, next};
  }
  fail("toCameraSocket leads in a circle");
}

}  // namespace

StereoRig read_depthai(const Input& input) {
  const Entries& entries = input.entries;
  const auto prefix_of = [&](bool is_right) {
    const auto& chosen = input.options.cameras;
    const double own = is_right ? entries.number_or("stereoRectificationData.rightCameraSocket", 2)
                                : entries.number_or("stereoRectificationData.leftCameraSocket", 1);
    const double socket = !chosen ? own : is_right ? chosen->second : chosen->first;
    std::string prefix = find_socket(entries, socket);
    if (prefix.empty()) fail_naming("cameras", "cameraData has no camera in socket ", socket);
    return prefix;
  };
  const std::string left = prefix_of(false);
  const std::string right = prefix_of(true);
  const Chain from_left = follow_chain(entries, left);
  const Chain from_right = follow_chain(entries, right);
  if (from_left.end != from_right.end) fail("no toCameraSocket links the two cameras");
  const Camera left_camera = read_depthai_camera(entries, left);
  return {posed_in_common("extrinsics", left_camera, from_left.pose,
                          read_depthai_camera(entries, right), from_right.pose)};
}

}  // namespace costvol::calibration
