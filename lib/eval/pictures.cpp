#include "costvol/pictures.h"

#include <algorithm>
#include <cstring>

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/colours.h"
#include "eval/lettering.h"

namespace costvol::opencv {
namespace {

// A picture with a strip below it, whose text and marks grow with the picture, in steps of a
// `unit`.
struct Legend {
  // Narrower pictures are padded, so that the scale stays legible.
  static constexpr int kLeastWidth = 320;
  static constexpr int kBackground = 32;

  Legend(const Array& picture, int strip_units)
      : width(std::max(static_cast<int>(picture.shape()[1]), kLeastWidth)),
        unit(std::clamp(width / 800, 1, 8)),
        whole(DType::uint8, {picture.shape()[0] + strip_units * unit, width, 3}),
        strip(whole.slice(0, picture.shape()[0], whole.shape()[0])) {
    std::memset(whole.data(), kBackground, element_count(whole.shape()));
    for (std::int64_t y = 0; y < picture.shape()[0]; ++y)
      std::memcpy(&whole.at<char>(y), &picture.at<char>(y), 3 * picture.shape()[1]);
  }

  void set(int x, int y, Rgb colour) const {
    std::ranges::copy(colour, &strip.at<std::uint8_t>(y, x));
  }
  /// `top`, `bottom` and `baseline` are in units.
  void fill_column(int x, int top, int bottom, Rgb colour) const {
    for (int y = top * unit; y < bottom * unit; ++y) set(x, y, colour);
  }
  void write(const std::string& text, int x, int baseline) const {
    eval::draw_text(strip, text, x, baseline * unit, unit);
  }
  void write_centred(const std::string& text, int x, int baseline) const {
    write(text, x - eval::text_width(text, unit) / 2, baseline);
  }

  int width;
  int unit;
  Array whole;
  View strip;
};

void check_drawable(const std::string& name, const ConstView& field) {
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

Array with_scale(const Array& picture, int low, int high) {
  const Legend legend(picture, 58);
  const int unit = legend.unit;
  const int side = 24 * unit;
  const int bar_width = legend.width - 2 * side;
  for (int x = 0; x < bar_width; ++x)
    legend.fill_column(side + x, 6, 18, disparity_colour(x / (bar_width - 1.0)));

  const int step = tick_step(high - low, bar_width / (60 * unit));
  for (int value = low + (step - low % step) % step; value <= high; value += step) {
    const int x =
        side + static_cast<int>(std::int64_t{value - low} * (bar_width - 1) / (high - low));
    for (int i = 0; i < unit; ++i) legend.fill_column(x - unit / 2 + i, 18, 23, {255, 255, 255});
    legend.write_centred(std::to_string(value), x, 35);
  }
  legend.write_centred("disparity in pixels; black: no value; white: too near", legend.width / 2,
                       52);
  return legend.whole;
}

Array with_wheel(const Array& picture, float max_flow) {
  const Legend legend(picture, 76);
  const int radius = 32 * legend.unit;
  const int centre = 38 * legend.unit;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      if (x * x + y * y >= radius * radius) continue;
      const auto share = [&](int offset) {
        return static_cast<float>(offset) / static_cast<float>(radius);
      };
      legend.set(centre + x, centre + y, flow_colour(share(x), share(y)));
    }
  }
  const int left = 2 * centre + 6 * legend.unit;
  legend.write("flow, as seen from the centre", left, 24);
  legend.write(concat("rim: ", max_flow, " px; darker: more"), left, 42);
  legend.write("black: no value", left, 60);
  return legend.whole;
}

}  // namespace

Array draw_disparity(const ConstView& disparity, DisparityRange range) {
  require_float_map("draw_disparity: disparity", disparity);
  check_drawable("draw_disparity: disparity", disparity);
  range.validate();
  return with_scale(paint_disparity(disparity, range), range.min,
                    std::max(range.max, range.min + 1));
}

Array draw_flow(const ConstView& flow, std::optional<float> max_flow) {
  require_flow_field("draw_flow: flow", flow);
  check_drawable("draw_flow: flow", flow);
  if (!max_flow) max_flow = usual_max_flow(flow);
  if (!(*max_flow > 0 && std::isfinite(*max_flow))) {
    fail("draw_flow: max_flow is ", *max_flow, "; it must be positive and finite");
  }
  return with_wheel(paint_flow(flow, *max_flow), *max_flow);
}

}  // namespace costvol::opencv
