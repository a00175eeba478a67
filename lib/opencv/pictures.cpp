#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/opencv.h"
#include "opencv/mat.h"

namespace costvol::opencv {
namespace {

// Narrower pictures are padded, so that the scale stays legible.
constexpr int kLeastWidth = 320;

// The colour map's darkest blue would pass for the black of no value, so it is left out.
cv::Mat colourise(const cv::Mat& values, double low, double high) {
  constexpr double kFirstLevel = 12;
  const double gain = (255 - kFirstLevel) / (high - low);
  cv::Mat levels;
  values.convertTo(levels, CV_8U, gain, kFirstLevel - low * gain);
  cv::Mat colours;
  cv::applyColorMap(levels, colours, cv::COLORMAP_TURBO);
  return colours;
}

// The smallest of 1, 2, 5, 10, 20 and so on that needs at most `most_ticks`.
int tick_step(int span, int most_ticks) {
  for (int decade = 1;; decade *= 10) {
    for (const int step : {decade, 2 * decade, 5 * decade}) {
      if (span / step <= most_ticks) return step;
    }
  }
}

cv::Mat draw_scale(int width, int low, int high) {
  const int unit = std::clamp(width / 800, 1, 8);
  const int side = 24 * unit;
  const int bar_width = width - 2 * side;
  const cv::Scalar white = cv::Scalar::all(255);
  cv::Mat scale(58 * unit, width, CV_8UC3, cv::Scalar::all(32));
  const auto write_centred = [&](const std::string& text, int x, int baseline) {
    const double size = 0.42 * unit;
    const int text_width =
        cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, size, unit, nullptr).width;
    cv::putText(scale, text, {x - text_width / 2, baseline * unit}, cv::FONT_HERSHEY_SIMPLEX, size,
                white, unit, cv::LINE_AA);
  };

  cv::Mat ramp(1, bar_width, CV_32F);
  for (int x = 0; x < bar_width; ++x) ramp.at<float>(x) = static_cast<float>(x);
  cv::repeat(colourise(ramp, 0, bar_width - 1), 12 * unit, 1,
             scale(cv::Rect(side, 6 * unit, bar_width, 12 * unit)));

  const int step = tick_step(high - low, bar_width / (60 * unit));
  for (int value = low + (step - low % step) % step; value <= high; value += step) {
    const int x =
        side + static_cast<int>(std::int64_t{value - low} * (bar_width - 1) / (high - low));
    cv::line(scale, {x, 18 * unit}, {x, 22 * unit}, white, unit);
    write_centred(std::to_string(value), x, 35);
  }
  write_centred("disparity in pixels; black: no value", width / 2, 52);
  return scale;
}

}  // namespace

Array draw_disparity(const ConstView& disparity, DisparityRange range) {
  require_float_map("draw_disparity: disparity", disparity);
  require_host("draw_disparity: disparity", disparity);
  require_between("draw_disparity: height", disparity.shape()[0], 1, kMaxImageSide);
  require_between("draw_disparity: width", disparity.shape()[1], 1, kMaxImageSide);
  range.validate();
  const int high = std::max(range.max, range.min + 1);

  cv::Mat values = to_mat(disparity);
  constexpr double kNoValue = -1e9;
  cv::patchNaNs(values, kNoValue);
  cv::Mat picture = colourise(values, range.min, high);
  picture.setTo(0, values == kNoValue);
  cv::copyMakeBorder(picture, picture, 0, 0, 0, std::max(kLeastWidth - picture.cols, 0),
                     cv::BORDER_CONSTANT, cv::Scalar::all(32));
  picture.push_back(draw_scale(picture.cols, range.min, high));
  return to_array(swap_red_and_blue(picture));
}

}  // namespace costvol::opencv
