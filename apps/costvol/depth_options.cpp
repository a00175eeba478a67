#include "depth_options.h"

#include "core/message.h"
#include "costvol/opencv_rectification.h"
#include "geometry/rig_doubts.h"

namespace costvol::cli {
namespace {

constexpr std::pair<std::string_view, double> kUnits[] = {
    {"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"in", 0.0254}};

std::optional<std::pair<int, int>> two_numbers(std::string_view text, char separator) {
  const std::size_t middle = text.find(separator);
  std::pair<int, int> numbers;
  const bool is_good = middle != std::string_view::npos &&
                       parse_number(text.substr(0, middle), numbers.first) &&
                       parse_number(text.substr(middle + 1), numbers.second);
  return is_good ? std::optional(numbers) : std::nullopt;
}

std::string read_unit(const std::string& text, std::optional<double>& metres) {
  double number = 0;
  for (const auto& [name, unit] : kUnits) {
    if (name == text) number = unit;
  }
  if (number == 0 && !(parse_number(text, number) && number > 1e-9 && number < 1e9)) {
    return text + " is not m, cm, mm, in, or a length in metres";
  }
  metres = number;
  return "";
}

}  // namespace

void DepthArguments::add_to(Command& command) {
  command.paths("--calib", calibration, 2,
                "A KITTI, Middlebury, OpenCV, ROS or Kalibr calibration; twice for two files");
  command.option("--cameras", "LEFT,RIGHT", "",
                 "The pair of a KITTI or Kalibr file; KITTI's default is 2,3",
                 [this](const std::string& text) {
                   rig.cameras = two_numbers(text, ',');
                   const auto [left, right] = rig.cameras.value_or(std::pair{0, 0});
                   const bool is_good =
                       left != right && std::min(left, right) >= 0 && std::max(left, right) <= 9;
                   return is_good ? "" : text + " is not two cameras, such as 0,1";
                 });
  command.option("--calib-unit", "UNIT", "m",
                 "Of an OpenCV file: m, cm, mm, in, or a chessboard square in metres",
                 [this](const std::string& text) { return read_unit(text, rig.metres_per_unit); });
  command.choice<Lens>("--lens", rig.lens, "Of an OpenCV file; pinhole by default");
  command.option("--calib-size", "WxH", "",
                 "The size that was calibrated, if the file does not say",
                 [this](const std::string& text) {
                   const auto [width, height] = two_numbers(text, 'x').value_or(std::pair{0, 0});
                   rig.size = ImageSize{width, height};
                   return width > 0 && height > 0 ? "" : text + " is not a size, such as 1280x720";
                 });
  command.flag("--rectified", is_rectified,
               "The images are rectified already, by this calibration");
  command.positive_number("--zoom", zoom, "Below 1, the rectified view is wider");
  command.positive_number("--min-depth", min_depth,
                          "In metres; nearer pixels get no depth and no point");
  command.positive_number("--max-depth", max_depth, "The same for farther ones");
  command.option("--min-confidence", "X", "0", "The same for less confident ones, from 0 to 1",
                 [this](const std::string& text) {
                   const bool is_good = parse_number(text, min_confidence) && min_confidence >= 0 &&
                                        min_confidence <= 1;
                   return is_good ? "" : text + " is not a number from 0 to 1";
                 });
}

std::optional<StereoRig> DepthArguments::read(bool is_needed) const {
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
  for (std::string& doubt : geometry::doubts_about(stereo_rig, images, "--lens", "--calib-size")) {
    warnings.push_back(std::move(doubt));
  }
  try {
    if constexpr (COSTVOL_WITH_OPENCV != 0) {
      return opencv::rectification_for(stereo_rig, images, {.zoom = zoom});
    }
    if (zoom != 1 || stereo_rig.needs_rectifying(images))
      fail("rectifying needs a build with OpenCV");
    return stereo_rig.as_rectified(images);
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
