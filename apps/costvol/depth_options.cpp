#include "depth_options.h"

#include "costvol/message.h"

namespace costvol::cli {

void DepthArguments::add_calibration_to(CLI::App& command) {
  add_path(command, "--calib", calibration,
           "The rig's calibration, in any usual format; twice for two files")
      ->allow_extra_args(false);
  command
      .add_option("--cameras", rig.cameras,
                  "The pair of a file with more cameras; KITTI's default is 2,3")
      ->delimiter(',')
      ->transform(whole_number(0, 9))
      ->type_name("LEFT,RIGHT");
  const std::map<std::string, double> units = {
      {"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"in", 0.0254}};
  command
      .add_option("--calib-unit", rig.metres_per_unit,
                  "Of the calibration's lengths: m, cm, mm, in, or a chessboard square in metres")
      ->transform(CLI::Transformer(units).description(""))
      ->check(positive_number().description(""))
      ->type_name("UNIT");
  add_choice<Lens>(command, "--lens", rig.lens,
                   "If the calibration names none, and the images do not tell");
  add_size(
      command, "--calib-size", [this](ImageSize size) { rig.size = size; },
      "The size that was calibrated, if the file does not say");
  command.add_flag("--scale-calib", scales, "The images are the calibrated ones, resized");
  command.add_flag_function(
      "--rectified,!--raw", [this](std::int64_t count) { fit.rectified = count > 0; },
      "Whether the images are rectified already; by default they show it");
  command.add_option("--zoom", fit.view.zoom, "Below 1, the rectified view is wider")
      ->transform(positive_number())
      ->capture_default_str();
}

void DepthArguments::add_to(CLI::App& command) {
  add_calibration_to(command);
  command
      .add_option("--min-depth", min_depth, "In metres; nearer pixels get no depth and no point")
      ->transform(positive_number());
  command.add_option("--max-depth", max_depth, "The same for farther ones")
      ->transform(positive_number());
  command.add_option("--min-confidence", min_confidence, "The same for less confident ones")
      ->check(CLI::Range(0.0, 1.0, "").description("0..1"));
}

void DepthArguments::check(bool gives_depth) const {
  if (calibration.size() > 2) fail<UsageError>("--calib: it may be given twice at most");
  if (rig.cameras && rig.cameras->first == rig.cameras->second)
    fail<UsageError>("--cameras: the two must differ");
  if (min_depth && max_depth && *max_depth <= *min_depth) {
    fail<UsageError>("--max-depth: ", *max_depth, " is not above --min-depth, which is ",
                     *min_depth);
  }
  if (calibration.empty()) {
    if (gives_depth || rig.cameras || rig.metres_per_unit || rig.lens || rig.size || scales ||
        fit.rectified || fit.view.zoom != 1 || min_depth || max_depth || min_confidence > 0) {
      fail<UsageError>("depth, clouds, obstacles and their options need --calib");
    }
    return;
  }
  if (!gives_depth && (min_depth || max_depth || min_confidence > 0)) {
    fail<UsageError>("--min-depth, --max-depth and --min-confidence need --depth or --cloud");
  }
}

FittedCameras DepthArguments::fit_to(const Context& context, const ConstView& left,
                                     const ConstView& right, bool gives_depth) const {
  RigOptions options = rig;
  options.images = image_size(left);
  const auto read = [&] {
    return calibration.size() == 1 ? read_rig(calibration[0], options)
                                   : read_rig(calibration[0], calibration[1], options);
  };
  StereoRig cameras;
  bool is_in_metres = true;
  try {
    cameras = read();
  } catch (const FileError& error) {
    if (gives_depth || std::string_view(error.option()) != "metres_per_unit") throw;
    options.metres_per_unit = 1;
    cameras = read();
    is_in_metres = false;
  }
  try {
    return {fit_rig(context, scales ? cameras.scaled(*options.images) : cameras, left, right, fit),
            is_in_metres};
  } catch (const InvalidArgument& error) {
    fail_naming(error.option(), calibration[0], ": ", error.cause());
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
