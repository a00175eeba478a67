// The SN*.conf of a Stereolabs ZED, which has a section for each camera and resolution.
#include "core/message.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

struct ZedMode {
  const char* name;
  ImageSize size;
};
constexpr ZedMode kZedModes[] = {{"2K", {2208, 1242}},  {"FHD1200", {1920, 1200}},
                                 {"FHD", {1920, 1080}}, {"HD", {1280, 720}},
                                 {"SVGA", {960, 600}},  {"VGA", {672, 376}}};

ZedMode choose_mode(const Entries& entries, const RigOptions& options) {
  std::vector<ZedMode> modes;
  std::string sizes;
  for (const ZedMode& mode : kZedModes) {
    if (!entries.has(concat("LEFT_CAM_", mode.name, ".fx"))) continue;
    if (mode.size == (options.size ? options.size : options.images)) return mode;
    sizes += (modes.empty() ? "" : ", ") + to_string(mode.size);
    modes.push_back(mode);
  }
  if (modes.empty()) fail("LEFT_CAM_HD.fx is missing, and so are the other resolutions");
  if (modes.size() > 1) fail_naming("size", "it has calibrations for ", sizes);
  return modes[0];
}

}  // namespace

StereoRig read_zed(const Input& input) {
  const Entries& entries = input.entries;
  const ZedMode mode = choose_mode(entries, input.options);
  const auto camera = [&](const char* side) {
    const std::string prefix = concat(side, "_CAM_", mode.name, ".");
    // A misspelt coefficient would otherwise count as 0.
    entries.number(prefix + "k1");
    entries.number(prefix + "k2");
    if (entries.number_or(prefix + "k4", 0) != 0)
      fail(prefix, "k4 belongs to a lens model that costvol lacks");
    Camera result = read_named_camera(
        entries, prefix, kPinholeKeys,
        {prefix + "k1", prefix + "k2", prefix + "p1", prefix + "p2", prefix + "k3"}, Lens::pinhole);
    result.size = mode.size;
    return result;
  };
  const auto angle = [&](const char* name) {
    return entries.number(concat("STEREO.", name, "_", mode.name));
  };
  // Older files lack these.
  const auto offset = [&](const char* name) {
    return entries.number_or(concat("STEREO.", name, "_", mode.name),
                             entries.number_or(concat("STEREO.", name), 0));
  };
  // The maker's sample hands this rotation to OpenCV as it is, and the place as a direction.
  const Vector3d turn(angle("RX"), angle("CV"), angle("RZ"));
  const Vector3d place(entries.number("STEREO.Baseline"), offset("TY"), offset("TZ"));
  const Camera left = camera("LEFT");
  return {posed("STEREO.Baseline", left, camera("RIGHT"),
                Eigen::AngleAxisd(turn.norm(), turn.normalized()).toRotationMatrix(), -place)};
}

}  // namespace costvol::calibration
