#include "depth_options.h"

#include "core/field.h"
#include "costvol/opencv_rectification.h"

namespace costvol::cli {
namespace {

const Names<Lens> kLenses = {{"pinhole", Lens::pinhole}, {"fisheye", Lens::fisheye}};
const Names<double> kUnits = {{"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {"in", 0.0254}};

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

// With no size in the file, a centre far from the middle is the only sign of another resolution.
std::string doubt_about(const StereoRig& rig, ImageSize images) {
  if (rig.raw ? rig.raw->left.size.has_value() : !rig.rectified || rig.rectified->size) return "";
  const double cx = rig.raw ? rig.raw->left.matrix(0, 2) : rig.rectified->cx;
  const double cy = rig.raw ? rig.raw->left.matrix(1, 2) : rig.rectified->cy;
  if (std::abs(cx / images.width - 0.5) < 0.08 && std::abs(cy / images.height - 0.5) < 0.08)
    return "";
  return concat("the calibration states no size, and its centre suggests about ",
                std::lround(2 * cx), "x", std::lround(2 * cy), ", but the images are ",
                to_string(images), "; --calib-size settles it");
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
  command.choice("--lens", rig.lens, kLenses, "Of an OpenCV file; pinhole by default");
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
  if (stereo_rig.lens_is_a_guess && stereo_rig.raw) {
    warnings.emplace_back(
        "the calibration's four coefficients were taken as a pinhole's; --lens settles it");
  }
  if (const std::string doubt = doubt_about(stereo_rig, images); !doubt.empty())
    warnings.push_back(doubt);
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

ConstView seen_part(const Rectification& rectification, const ConstView& image) {
  if (!rectification.left_map) return image;
  const auto is_seen = [&](int x, int y) {
    const auto is_in_raw = [&](const Array& map) {
      const auto [across, down] = value_at(map, x, y);
      return across >= -0.5 && down >= -0.5 && across < rectification.raw_size.width &&
             down < rectification.raw_size.height;
    };
    return is_in_raw(rectification.left_map) && is_in_raw(rectification.right_map);
  };
  const ImageSize size = image_size(image);
  for (int percent = 0; percent < 45; ++percent) {
    const int left = size.width * percent / 100;
    const int top = size.height * percent / 100;
    bool is_whole = true;
    for (int x = left; x < size.width - left; ++x)
      is_whole = is_whole && is_seen(x, top) && is_seen(x, size.height - 1 - top);
    for (int y = top; y < size.height - top; ++y)
      is_whole = is_whole && is_seen(left, y) && is_seen(size.width - 1 - left, y);
    if (is_whole) return image.slice(0, top, size.height - top).slice(1, left, size.width - left);
  }
  return image;
}

}  // namespace costvol::cli
