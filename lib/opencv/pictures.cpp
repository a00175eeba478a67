#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/colours.h"
#include "costvol/opencv.h"
#include "opencv/mat.h"

namespace costvol::opencv {
namespace {

// Narrower pictures are padded, so that the scale stays legible.
constexpr int kLeastWidth = 320;
const cv::Scalar kBackground = cv::Scalar::all(32);
const cv::Scalar kInk = cv::Scalar::all(255);

// The strip below a picture. Its text and marks grow with the picture, in steps of a `unit`.
struct Legend {
  static constexpr double kTextScale = 0.42;

  Legend(const cv::Mat& picture, int height)
      : unit(std::clamp(picture.cols / 800, 1, 8)),
        strip(height * unit, std::max(picture.cols, kLeastWidth), CV_8UC3, kBackground) {}

  void write(const std::string& text, int x, int baseline) {
    cv::putText(strip, text, {x, baseline * unit}, cv::FONT_HERSHEY_SIMPLEX, kTextScale * unit,
                kInk, unit, cv::LINE_AA);
  }
  void write_centred(const std::string& text, int x, int baseline) {
    const cv::Size size =
        cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, kTextScale * unit, unit, nullptr);
    write(text, x - size.width / 2, baseline);
  }

  cv::Mat below(cv::Mat picture) const {
    cv::copyMakeBorder(picture, picture, 0, 0, 0, strip.cols - picture.cols, cv::BORDER_CONSTANT,
                       kBackground);
    picture.push_back(strip);
    return picture;
  }

  int unit;
  cv::Mat strip;
};

void check_field(const std::string& name, const ConstView& field) {
  require_host(name.c_str(), field);
  require_between((name + ": height").c_str(), field.shape()[0], 1, kMaxImageSide);
  require_between((name + ": width").c_str(), field.shape()[1], 1, kMaxImageSide);
}

// The smallest of 1, 2, 5, 10, 20 and so on that needs at most `most_ticks`.
int tick_step(int span, int most_ticks) {
  for (int decade = 1;; decade *= 10) {
    for (const int step : {decade, 2 * decade, 5 * decade}) {
      if (span / step <= most_ticks) return step;
    }
  }
}

Legend draw_scale(const cv::Mat& picture, int low, int high) {
  Legend legend(picture, 58);
  const int unit = legend.unit;
  const int side = 24 * unit;
  const int bar_width = legend.strip.cols - 2 * side;
  for (int x = 0; x < bar_width; ++x) {
    const auto [red, green, blue] = disparity_colour(x / (bar_width - 1.0));
    legend.strip(cv::Rect(side + x, 6 * unit, 1, 12 * unit)) = cv::Scalar(red, green, blue);
  }

  const int step = tick_step(high - low, bar_width / (60 * unit));
  for (int value = low + (step - low % step) % step; value <= high; value += step) {
    const int x =
        side + static_cast<int>(std::int64_t{value - low} * (bar_width - 1) / (high - low));
    cv::line(legend.strip, {x, 18 * unit}, {x, 22 * unit}, kInk, unit);
    legend.write_centred(std::to_string(value), x, 35);
  }
  legend.write_centred("disparity in pixels; black: no value; white: too near",
                       legend.strip.cols / 2, 52);
  return legend;
}

Legend draw_wheel(const cv::Mat& picture, float max_flow) {
  Legend legend(picture, 76);
  const int radius = 32 * legend.unit;
  const int centre = 38 * legend.unit;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      if (x * x + y * y >= radius * radius) continue;
      const auto share = [&](int offset) {
        return static_cast<float>(offset) / static_cast<float>(radius);
      };
      const auto [red, green, blue] = flow_colour(share(x), share(y));
      legend.strip.at<cv::Vec3b>(centre + y, centre + x) = {red, green, blue};
    }
  }
  const int left = 2 * centre + 6 * legend.unit;
  legend.write("flow, as seen from the centre", left, 24);
  legend.write(concat("rim: ", max_flow, " px; darker: more"), left, 42);
  legend.write("black: no value", left, 60);
  return legend;
}

}  // namespace

Array draw_disparity(const ConstView& disparity, DisparityRange range) {
  require_float_map("draw_disparity: disparity", disparity);
  check_field("draw_disparity: disparity", disparity);
  range.validate();
  return with_our_errors([&] {
    const cv::Mat picture = to_mat(paint_disparity(disparity, range));
    return to_array(
        draw_scale(picture, range.min, std::max(range.max, range.min + 1)).below(picture));
  });
}

Array draw_flow(const ConstView& flow, std::optional<float> max_flow) {
  require_flow_field("draw_flow: flow", flow);
  check_field("draw_flow: flow", flow);
  if (!max_flow) max_flow = usual_max_flow(flow);
  if (!(*max_flow > 0 && std::isfinite(*max_flow))) {
    fail("draw_flow: max_flow is ", *max_flow, "; it must be positive and finite");
  }
  return with_our_errors([&] {
    const cv::Mat picture = to_mat(paint_flow(flow, *max_flow));
    return to_array(draw_wheel(picture, *max_flow).below(picture));
  });
}

}  // namespace costvol::opencv
