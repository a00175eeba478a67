#include "depth_options.h"

#include "costvol/message.h"
#include "costvol/opencv_rectification.h"

namespace costvol::cli {

void DepthArguments::add_to(CLI::App& command) {
  add_path(command, "--calib", calibration,
           "A KITTI, Middlebury, OpenCV, ROS or Kalibr calibration; twice for two files")
      ->allow_extra_args(false);
  command
      .add_option("--cameras", rig.cameras,
                  "The pair of a KITTI or Kalibr file; KITTI's default is 2,3")
      ->delimiter(',')
      ->transform(whole_number(0, 9))
      ->type_name("LEFT,RIGHT");
  const std::map<std::string, double> units = {
      {"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"in", 0.0254}};
  command
      .add_option("--calib-unit", rig.metres_per_unit,
                  "Of an OpenCV file: m, cm, mm, in, or a chessboard square in metres")
      ->transform(CLI::Transformer(units).description(""))
      ->check(positive_number().description(""))
      ->type_name("UNIT");
  add_choice<Lens>(command, "--lens", rig.lens, "Of an OpenCV file; pinhole by default");
  command
      .add_option_function<std::pair<int, int>>(
          "--calib-size",
          [this](std::pair<int, int> size) {
            rig.size = {size.first, size.second};
          },
          "The size that was calibrated, if the file does not say")
      ->delimiter('x')
      ->transform(whole_number(1, kMaxImageSide).description(""))
      ->type_name("WxH");
  command.add_flag("--rectified", is_rectified,
                   "The images are rectified already, by this calibration");
  command.add_option("--zoom", zoom, "Below 1, the rectified view is wider")
      ->transform(positive_number())
      ->capture_default_str();
  command
      .add_option("--min-depth", min_depth, "In metres; nearer pixels get no depth and no point")
      ->transform(positive_number());
  command.add_option("--max-depth", max_depth, "The same for farther ones")
      ->transform(positive_number());
  command.add_option("--min-confidence", min_confidence, "The same for less confident ones")
      ->check(CLI::Range(0.0, 1.0, "").description("0..1"));
}

std::optional<StereoRig> DepthArguments::read(bool is_needed) const {
  if (calibration.size() > 2) fail<UsageError>("--calib: it may be given twice at most");
  if (rig.cameras && rig.cameras->first == rig.cameras->second)
    fail<UsageError>("--cameras: the two must differ");
  if (min_depth && max_depth && *max_depth <= *min_depth) {
    fail<UsageError>("--max-depth: ", *max_depth, " is not above --min-depth, which is ",
                     *min_depth);
  }
  if (calibration.empty()) {
    if (is_needed || rig.cameras || rig.metres_per_unit || rig.lens || rig.size || is_rectified ||
        zoom != 1 || min_depth || max_depth || min_confidence > 0) {
      fail<UsageError>("depth, clouds and their options need --calib");
    }
    return std::nullopt;
  }
  if (!is_needed && (min_depth || max_depth || min_confidence > 0)) {
    fail<UsageError>("--min-depth, --max-depth and --min-confidence need --depth or --cloud");
  }
  StereoRig result = calibration.size() == 1 ? read_rig(calibration[0], rig)
                                             : read_rig(calibration[0], calibration[1], rig);
  if (is_rectified) result.raw.reset();
  return result;
}

Rectification DepthArguments::rectification(const StereoRig& stereo_rig, ImageSize images,
                                            std::vector<std::string>& warnings) const {
  for (const Error& doubt : stereo_rig.doubts(images)) warnings.push_back(explain(doubt));
  try {
    return opencv::rectification_for(stereo_rig, images, {.zoom = zoom});
  } catch (const InvalidArgument& error) {
    fail(calibration[0], ": ", error.what());
  }
}

DepthOptions DepthArguments::options() const {
  DepthOptions result;
  result.min_depth = min_depth.value_or(result.min_depth);
  result.max_depth = max_depth.value_or(result.max_depth);
  result.min_confidence = static_cast<float>(min_confidence);
  return result;
}

}  // namespace costvol::cli
