#include "costvol/colours.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/host_vector.h"
#include "core/view_checks.h"
#include "costvol/field.h"

namespace costvol {
namespace {

// Red, yellow, green, cyan, blue, magenta and red again. The gaps follow how many hues the eye
// tells apart between them (Baker and others, 2011).
struct Hue {
  float step;
  std::array<float, 3> colour;
};
constexpr Hue kHues[] = {{0, {1, 0, 0}},  {15, {1, 1, 0}}, {21, {0, 1, 0}}, {25, {0, 1, 1}},
                         {36, {0, 0, 1}}, {49, {1, 0, 1}}, {55, {1, 0, 0}}};
// The published wheel ends a step short of red, and pictures are compared with its own.
constexpr float kLastStep = 54;

// Turbo's darkest blue would pass for the black of no value, so it is left out.
constexpr Rgb kTurbo[] = {
    {61, 53, 139},  {69, 94, 211},  {70, 133, 250}, {51, 173, 247}, {27, 208, 213}, {31, 233, 175},
    {74, 248, 128}, {132, 255, 81}, {180, 248, 54}, {217, 228, 54}, {244, 199, 58}, {254, 164, 49},
    {249, 120, 30}, {234, 78, 13},  {206, 45, 4},   {169, 22, 1},   {122, 4, 3}};

// A direction, from 0 to 1. Unlike atan2, it is quick, and has the same bits with any C library.
float turn_of(float u, float v) {
  const float longer = std::max(std::abs(u), std::abs(v));
  if (longer == 0) return 0;
  const float slope = std::min(std::abs(u), std::abs(v)) / longer;
  // The arctangent's continued fraction to its fifth term, which is within 0.0002 up to a slope
  // of 1.
  const float square = slope * slope;
  float turn = slope * (945 + square * (735 + 64 * square)) /
               (945 + square * (1050 + 225 * square)) / (2 * std::numbers::pi_v<float>);
  if (std::abs(v) > std::abs(u)) turn = 0.25F - turn;
  if (u < 0) turn = 0.5F - turn;
  return v < 0 ? 1 - turn : turn;
}

// The value that a share of a field's pixels stay below, or 0 if none has one.
template <class Measure>
double quantile(const ConstView& field, double share, const Measure& measure) {
  HostVector<double> values;
  for_pixels(field, [&](std::int64_t x, std::int64_t y) {
    const FieldValue value = value_at(field, x, y);
    if (value.has_value()) values.push_back(measure(value));
  });
  if (values.empty()) return 0;
  const auto place = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return std::clamp<double>(*place, -kMaxImageSide, kMaxImageSide);
}

}  // namespace

Rgb disparity_colour(double share) {
  if (std::isnan(share)) return {};
  if (share == INFINITY) return {255, 255, 255};
  constexpr int kSteps = std::size(kTurbo) - 1;
  const double place = std::clamp(share, 0.0, 1.0) * kSteps;
  const int last = std::min(static_cast<int>(place), kSteps - 1);
  Rgb colour;
  for (int i = 0; i < 3; ++i) {
    colour[i] = static_cast<std::uint8_t>(
        std::lround(std::lerp(kTurbo[last][i], kTurbo[last + 1][i], place - last)));
  }
  return colour;
}

Rgb error_colour(double tolerances) {
  for (const ErrorBand& band : kErrorBands) {
    if (tolerances <= band.limit) return band.colour;
  }
  return {};
}

Rgb flow_colour(float u, float v) {
  const auto length = static_cast<float>(FieldValue{u, v}.length());
  if (!std::isfinite(length)) return {};
  const float turn = turn_of(u, v);
  const float step = turn * kLastStep;
  const Hue* next = &kHues[1];
  while (next->step < step) ++next;
  const Hue& last = next[-1];
  const float between = (step - last.step) / (next->step - last.step);
  Rgb colour;
  for (int i = 0; i < 3; ++i) {
    const float full = last.colour[i] + between * (next->colour[i] - last.colour[i]);
    const float level = length <= 1 ? 1 + length * (full - 1) : 0.75F * full;
    colour[i] = static_cast<std::uint8_t>(static_cast<int>(510 * level + 1) / 2);
  }
  return colour;
}

DisparityRange usual_range(const ConstView& disparity) {
  require_float_map("usual_range: disparity", disparity);
  require_host("usual_range: disparity", disparity);
  const auto as_it_is = [](FieldValue value) { return value.u; };
  return {static_cast<int>(std::floor(quantile(disparity, 0.001, as_it_is))),
          static_cast<int>(std::ceil(quantile(disparity, 0.999, as_it_is)))};
}

float usual_max_flow(const ConstView& flow) {
  require_flow_field("usual_max_flow: flow", flow);
  require_host("usual_max_flow: flow", flow);
  const double high = quantile(flow, 0.99, [](FieldValue value) { return value.length(); });
  for (double decade = 1;; decade *= 10) {
    for (const double figure : {1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0}) {
      if (figure * decade >= high) return static_cast<float>(figure * decade);
    }
  }
}

Array paint_disparity(const ConstView& disparity, DisparityRange range) {
  require_float_map("paint_disparity: disparity", disparity);
  require_host("paint_disparity: disparity", disparity);
  // Finer than the colours, of which no two neighbours differ by more than a level.
  constexpr int kShades = 4096;
  static const auto shades = [] {
    std::array<Rgb, kShades + 1> table{};
    for (int i = 0; i <= kShades; ++i) table[i] = disparity_colour(i / double{kShades});
    return table;
  }();
  const auto low = static_cast<float>(range.min);
  const float scale = kShades / static_cast<float>(std::max(range.max - range.min, 1));
  const auto* const values = static_cast<const float*>(disparity.data());
  const std::int64_t row_step = disparity.strides()[0];
  const std::int64_t step = disparity.strides()[1];
  return paint(disparity.shape()[1], disparity.shape()[0], [=](std::int64_t x, std::int64_t y) {
    const float value = values[y * row_step + x * step];
    if (!std::isfinite(value)) return disparity_colour(value);
    return shades[static_cast<int>(std::clamp<float>((value - low) * scale + 0.5F, 0, kShades))];
  });
}

Array paint_flow(const ConstView& flow, float max_flow) {
  require_flow_field("paint_flow: flow", flow);
  require_host("paint_flow: flow", flow);
  return paint(flow.shape()[1], flow.shape()[0], [&](std::int64_t x, std::int64_t y) {
    return flow_colour(flow.at<float>(y, x, 0) / max_flow, flow.at<float>(y, x, 1) / max_flow);
  });
}

}  // namespace costvol
