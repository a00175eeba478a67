#include "tests/flow/scenes.h"

#include <numbers>

#include "tests/support/mirrored.h"

namespace costvol::test {

double landscape(double x, double y, int seed) {
  return 0.3 * texture(x, y, seed, 3) + 0.3 * texture(x, y, seed + 1, 8) +
         0.2 * texture(x, y, seed + 2, 21) + 0.2 * texture(x, y, seed + 3, 55);
}

Pair moving_pair(int width, int height, const MotionAt& motion) {
  return {
      render(width, height, 1, DType::uint8,
             [&](int x, int y, int) {
               const auto [u, v] = motion(x, y);
               return landscape(x + u, y + v);
             }),
      render(width, height, 1, DType::uint8, [](int x, int y, int) { return landscape(x, y); })};
}

Pair square_pair(int width, int height, const Square& square) {
  const auto frame = [&](int time) {
    return render(width, height, 3, DType::uint8, [&](int x, int y, int channel) {
      const int across = x - square.x - time * square.u;
      const int down = y - square.y - time * square.v;
      const bool is_square = std::min(across, down) >= 0 && std::max(across, down) < square.side;
      return (is_square ? landscape(across, down, 7) : landscape(x, y)) *
             (channel == (is_square ? 0 : 2) ? 1 : 0.8);
    });
  };
  return {frame(0), frame(1)};
}

namespace {

/// Along the stripes and across them, from the panel's middle.
Motion place_on(const StripedPanel& panel, double x, double y) {
  const double angle = panel.degrees * std::numbers::pi / 180;
  const double right = x - StripedPanel::kWidth / 2.0;
  const double down = y - StripedPanel::kHeight / 2.0;
  return {right * std::cos(angle) + down * std::sin(angle),
          down * std::cos(angle) - right * std::sin(angle)};
}

}  // namespace

double StripedPanel::depth_at(double x, double y) const {
  const auto [along, across] = place_on(*this, x, y);
  return std::min(kHalfLength - std::abs(along), kHalfBreadth - std::abs(across));
}

Pair StripedPanel::frames() const {
  const auto frame = [&](int time) {
    return render(kWidth, kHeight, 1, DType::uint8, [&](int x, int y, int) {
      const double first_x = x - time * motion.u;
      const double first_y = y - time * motion.v;
      const double across = place_on(*this, first_x, first_y).v;
      const double stripe = period > 0 ? 128 + 60 * std::sin(2 * std::numbers::pi * across / period)
                                       : 28 + 0.8 * texture(across, 0, 9, 5);
      const double cover = std::clamp(depth_at(first_x, first_y) + 0.5, 0.0, 1.0);
      return std::lerp(landscape(x, y), stripe, cover) + texture(x, y, 20 + time, 1) / 64 - 2;
    });
  };
  return {frame(0), frame(1)};
}

double FlowResult::mean_error(const MotionAt& motion) const {
  return mean_of(
      reference::grid_like<float>(u, [&](int x, int y) { return error_at(x, y, motion(x, y)); }));
}

Grid<float> component_of(const Context& context, const ConstView& flow, int axis) {
  const Array host = copy_to(context, flow, Device::cpu());
  return reference::make_grid<float>(static_cast<int>(flow.shape()[1]),
                                     static_cast<int>(flow.shape()[0]),
                                     [&](int x, int y) { return host.at<float>(y, x, axis); });
}

FlowResult match(FlowMatcher& matcher, const ConstView& first, const ConstView& second,
                 const ConstView& initial) {
  const Context& context = matcher.context();
  const auto height = static_cast<int>(first.shape()[0]);
  const auto width = static_cast<int>(first.shape()[1]);
  const auto poisoned = [&](DType dtype, int depth) {
    return copy_to(context, render(width, height, depth, dtype, [](int, int, int) { return 77; }),
                   context.device());
  };
  const auto as_map = [&](const Array& image) {
    return View(image.data(), image.dtype(), {height, width}, {width, 1}, image.device());
  };
  const Array flow = poisoned(DType::float32, 2);
  const Array confidence = poisoned(DType::float32, 1);
  const Array occlusion = poisoned(DType::uint8, 1);
  const Array guess = initial ? copy_to(context, initial, context.device()) : Array();
  const Mirrored device_first(context, first);
  const Mirrored device_second(context, second);
  matcher.match(device_first.view(), device_second.view(),
                {flow, as_map(confidence), as_map(occlusion)}, guess);
  const Array mask = copy_to(context, occlusion, Device::cpu());
  return {component_of(context, flow, 0), component_of(context, flow, 1),
          to_grid(context, as_map(confidence)),
          reference::make_grid<float>(width, height,
                                      [&](int x, int y) { return mask.at<std::uint8_t>(y, x); })};
}

FlowResult flow_between(const Context& context, const FlowOptions& options, const Pair& pair) {
  FlowMatcher matcher(context, options);
  return match(matcher, pair.left, pair.right);
}

testing::AssertionResult same_bits(const FlowResult& actual, const FlowResult& expected) {
  for (const auto& [name, map] : {std::pair{"u", &FlowResult::u},
                                  {"v", &FlowResult::v},
                                  {"confidence", &FlowResult::confidence},
                                  {"occlusion", &FlowResult::occlusion}}) {
    if (auto result = same_bits(actual.*map, expected.*map); !result)
      return result << " in " << name;
  }
  return testing::AssertionSuccess();
}

}  // namespace costvol::test
