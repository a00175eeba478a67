// read_rig: recognises the format, and puts the files' names in front of what is wrong with them.
#include "io/calibration/read_rig.h"

#include <algorithm>

#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/syntax.h"
#include "io/source.h"

namespace costvol {
namespace calibration {
namespace {

struct Format {
  const char* name;
  std::vector<std::string> keys;  ///< Any one of them shows the format.
  StereoRig (*read)(const Input& input);
  double metres_per_unit = 1;
  bool numbers_cameras = false;
  bool may_lack_lens = false;
  bool may_have_two_files = false;
};

// The first that fits counts. OpenCV's keys are the least telling.
const Format& format_of(const Entries& entries) {
  static const Format kFormats[] = {
      {.name = "KITTI", .keys = {kKittiSyntax}, .read = read_kitti, .numbers_cameras = true},
      {.name = "Middlebury",
       .keys = {"cam0", "cam1"},
       .read = read_middlebury,
       .metres_per_unit = 0.001},
      {.name = "ZED",
       .keys = {"STEREO.Baseline", "LEFT_CAM_HD.fx", "LEFT_CAM_VGA.fx"},
       .read = read_zed,
       .metres_per_unit = 0.001},
      {.name = "DepthAI",
       .keys = {"cameraData.0.0"},
       .read = read_depthai,
       .metres_per_unit = 0.01,
       .numbers_cameras = true},
      {.name = "Basalt",
       .keys = {"value0.T_imu_cam.0.px", "value0.intrinsics.0.camera_type"},
       .read = read_basalt,
       .numbers_cameras = true},
      {.name = "Kalibr",
       .keys = {"cam0.camera_model", "cam0.distortion_model", "cam1.T_cn_cnm1"},
       .read = read_kalibr,
       .numbers_cameras = true},
      {.name = "EuRoC", .keys = {"T_BS"}, .read = read_euroc, .may_have_two_files = true},
      {.name = "VINS",
       .keys = {"cam0_calib", "model_type"},
       .read = read_vins,
       .numbers_cameras = true},
      {.name = "ORB-SLAM", .keys = {"Camera.fx", "Camera1.fx", "LEFT.P"}, .read = read_orb_slam},
      {.name = "ROS",
       .keys = {"ost.0.camera matrix"},
       .read = read_ost,
       .may_lack_lens = true,
       .may_have_two_files = true}};
  static const Format kOpenCv{.name = "OpenCV",
                              .keys = {},
                              .read = read_opencv,
                              .may_lack_lens = true,
                              .may_have_two_files = true};
  static const Format kRos{.name = "ROS",
                           .keys = {"camera_matrix", "projection_matrix", "distortion_model", "K"},
                           .read = read_ros,
                           .may_lack_lens = true,
                           .may_have_two_files = true};
  for (const Format& format : kFormats) {
    if (entries.has_any(format.keys)) return format;
  }
  if (has_opencv_keys(entries)) return kOpenCv;
  if (entries.has_any(kRos.keys)) return kRos;
  fail(
      "it is no calibration that costvol knows; those are of OpenCV, NumPy, ROS, Kalibr, EuRoC, "
      "KITTI, Middlebury, ZED, DepthAI, ORB-SLAM, VINS and Basalt");
}

template <class Work>
auto about(const std::string& files, const Work& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    fail_naming<FileError>(error.option(), files, ": ", error.cause());
  }
}

// An option that is ignored would leave its user believing in another rig.
void check_options(const RigOptions& options, const Format& format) {
  if (options.cameras && !format.numbers_cameras)
    fail("it is ", format.name, "'s format, which has no cameras to choose from");
  if (options.lens && !format.may_lack_lens)
    fail("it is ", format.name, "'s format, which fixes its own lens");
}

void validate(const RigOptions& options) {
  if (const auto [left, right] = options.cameras.value_or(std::pair{0, 1});
      left == right || std::min(left, right) < 0 || std::max(left, right) > 9) {
    fail("read_rig: cameras are ", left, " and ", right, "; they must differ, and be from 0 to 9");
  }
  if (const double unit = options.metres_per_unit.value_or(1); !(unit > 1e-9 && unit < 1e9)) {
    fail("read_rig: metres_per_unit is ", unit, "; it must be positive and finite");
  }
  if (options.size) geometry::check_size("read_rig: size", *options.size);
}

StereoRig in_metres(StereoRig rig, const Format& format, std::optional<double> given_unit) {
  const double unit = given_unit.value_or(format.metres_per_unit);
  if (rig.raw) rig.raw->translation *= unit;
  if (rig.rectified) rig.rectified->baseline *= unit;
  const double baseline = rig.rectified ? rig.rectified->baseline : rig.raw->translation.norm();
  if (!given_unit && baseline > 0 &&
      (baseline > kLongestUsualBaseline || baseline < kShortestUsualBaseline)) {
    fail_naming(
        "metres_per_unit", "it gives a baseline of ", baseline,
        " m, so its lengths seem to be in another unit, such as millimetres or chessboard squares");
  }
  if (rig.raw && rig.rectified && std::abs(rig.raw->translation.norm() / baseline - 1) > 0.1) {
    fail("its cameras are ", rig.raw->translation.norm(), " m apart by their pose, and ", baseline,
         " m by their projections");
  }
  return rig;
}

StereoRig completed(StereoRig rig, const RigOptions& options) {
  const auto set_size = [&](std::optional<ImageSize>& size) {
    const bool is_rectified_size = rig.rectified && rig.rectified->size == options.size;
    if (size && options.size && size != options.size && !is_rectified_size) {
      fail("it is for images of ", to_string(*size), ", not ", to_string(*options.size));
    }
    if (!size) size = options.size;
  };
  if (rig.raw) {
    set_size(rig.raw->left.size);
    set_size(rig.raw->right.size);
    rig.raw->validate();
  }
  if (rig.rectified) {
    if (!rig.raw || !rig.rectified->size) set_size(rig.rectified->size);
    rig.rectified->validate();
  }
  return rig;
}

}  // namespace

StereoRig parse_rig(const std::vector<RigText>& files, const RigOptions& options,
                    const std::function<std::string(const std::string& name)>& beside) {
  validate(options);
  std::vector<Entries> entries;
  std::vector<const Format*> formats;
  for (const RigText& file : files) {
    entries.push_back(about(file.name, [&] { return parse_entries(file.bytes); }));
    formats.push_back(about(file.name, [&] { return &format_of(entries.back()); }));
  }
  const Format& format = *formats.front();
  const bool has_two = files.size() > 1;
  return about(has_two ? files[0].name + " and " + files[1].name : files[0].name, [&] {
    if (has_two && (formats[1] != &format || !format.may_have_two_files)) {
      fail(
          "two files must be those of ROS's or EuRoC's two cameras, or OpenCV's intrinsics and "
          "extrinsics");
    }
    check_options(options, format);
    const Input input{entries[0], has_two ? std::optional(entries[1]) : std::nullopt, options,
                      [&](const std::string& name) { return parse_entries(beside(name)); }};
    return completed(in_metres(format.read(input), format, options.metres_per_unit), options);
  });
}

}  // namespace calibration

namespace {

namespace fs = std::filesystem;

// NumPy's archives often hold whole rectification maps beside the matrices.
std::string load_calibration(const fs::path& path) {
  constexpr std::int64_t kMostArchiveBytes = 256 << 20;
  if (extension_of(path) != ".npz") return io::read_text_file(path);
  return io::decode_file(
      path, [](io::Source& source) { return source.read_rest(); }, kMostArchiveBytes);
}

StereoRig read_files(const std::vector<fs::path>& paths, const RigOptions& options) {
  std::vector<RigText> files;
  files.reserve(paths.size());
  for (const fs::path& path : paths) files.push_back({path.string(), load_calibration(path)});
  return calibration::parse_rig(files, options, [&](const std::string& name) {
    const fs::path path = paths[0].parent_path() / name;
    if (std::error_code unreadable; !fs::is_regular_file(path, unreadable))
      fail("there is no such file beside it");
    return load_calibration(path);
  });
}

}  // namespace

StereoRig parse_rig(const std::vector<RigText>& texts, const RigOptions& options) {
  if (texts.empty() || texts.size() > 2)
    fail("parse_rig: there are ", texts.size(), " texts; there must be one or two");
  return calibration::parse_rig(texts, options, [](const std::string& /*name*/) -> std::string {
    fail("it is another file, which only read_rig can open");
  });
}

StereoRig read_rig(const fs::path& file, const RigOptions& options) {
  return read_files({file}, options);
}

StereoRig read_rig(const fs::path& file, const fs::path& other_file, const RigOptions& options) {
  return read_files({file, other_file}, options);
}

}  // namespace costvol
