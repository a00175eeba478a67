// read_rig: recognises the format, and puts the files' names in front of what is wrong with them.
#include "io/calibration/read_rig.h"

#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/source.h"

namespace costvol {
namespace {

namespace fs = std::filesystem;
using calibration::Entries;
using calibration::RigFile;

enum class Format { kitti, middlebury, opencv, ros, kalibr };
constexpr const char* kFormatNames[] = {"KITTI", "Middlebury", "OpenCV", "ROS", "Kalibr"};

template <class Work>
auto about(const std::string& files, const Work& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    fail<FileError>(files, ": ", error.what());
  }
}

Entries entries_of(const RigFile& file) {
  return about(file.name, [&] { return Entries(file.text); });
}

RigFile load(const fs::path& path) { return {path.string(), io::read_text_file(path)}; }

Format format_of(const Entries& entries) {
  if (entries.syntax() == Entries::Syntax::kitti) return Format::kitti;
  if (entries.syntax() == Entries::Syntax::middlebury) return Format::middlebury;
  for (const char* key :
       {"cam0.intrinsics", "cam1.intrinsics", "cam0.camera_model", "cam1.T_cn_cnm1"}) {
    if (entries.has(key)) return Format::kalibr;
  }
  for (const char* key : {"M1", "K1", "M2", "K2", "P1", "Q", "T"}) {
    if (entries.has(key)) return Format::opencv;
  }
  for (const char* key : {"camera_matrix", "projection_matrix", "distortion_model"}) {
    if (entries.has(key)) return Format::ros;
  }
  return Format::opencv;
}

// An option that is ignored would leave its user believing in another rig.
void check_options(const RigOptions& options, Format format) {
  const char* const name = kFormatNames[static_cast<int>(format)];
  if (options.cameras && format != Format::kitti && format != Format::kalibr) {
    fail("it is ", name, "'s format, which has no cameras to choose from");
  }
  if ((options.metres_per_unit || options.lens) && format != Format::opencv) {
    fail("it is ", name, "'s format, which fixes its own unit and lens");
  }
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

StereoRig read_whole(const Entries& entries, Format format, const RigOptions& options) {
  switch (format) {
    case Format::kitti:
      return calibration::read_kitti(entries, options.cameras.value_or(std::pair{2, 3}));
    case Format::middlebury:
      return calibration::read_middlebury(entries);
    case Format::kalibr:
      return calibration::read_kalibr(entries, options.cameras);
    case Format::ros:
      fail("it has one camera_matrix; give the other camera's file too");
    case Format::opencv:
      break;
  }
  StereoRig rig = calibration::read_opencv(entries, options.metres_per_unit.value_or(1),
                                           options.lens.value_or(Lens::pinhole));
  rig.lens_is_a_guess = !options.lens && rig.raw && rig.raw->left.distortion.size() == 4 &&
                        rig.raw->right.distortion.size() == 4;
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

StereoRig calibration::parse_rig(const RigFile& file, const RigOptions& options) {
  validate(options);
  const Entries entries = entries_of(file);
  return about(file.name, [&] {
    check_options(options, format_of(entries));
    return completed(read_whole(entries, format_of(entries), options), options);
  });
}

StereoRig calibration::parse_rig(const RigFile& file, const RigFile& other_file,
                                 const RigOptions& options) {
  validate(options);
  Entries entries = entries_of(file);
  const Entries other = entries_of(other_file);
  const Format format = format_of(entries);
  return about(file.name + " and " + other_file.name, [&] {
    if (format != format_of(other) || (format != Format::ros && format != Format::opencv)) {
      fail("two files must be ROS's two cameras, or OpenCV's intrinsics and extrinsics");
    }
    check_options(options, format);
    if (format == Format::opencv) {
      entries.merge(other);
      return completed(read_whole(entries, format, options), options);
    }
    const auto one = about(file.name, [&] { return read_ros_camera(entries); });
    const auto two = about(other_file.name, [&] { return read_ros_camera(other); });
    return completed(join_ros_cameras(one, two), options);
  });
}

StereoRig read_rig(const fs::path& file, const RigOptions& options) {
  return calibration::parse_rig(load(file), options);
}

StereoRig read_rig(const fs::path& file, const fs::path& other_file, const RigOptions& options) {
  const RigFile first = load(file);
  return calibration::parse_rig(first, load(other_file), options);
}

}  // namespace costvol
