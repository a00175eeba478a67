// Made-up frame pairs, and running the flow matcher on them.
#pragma once

#include "costvol/flow.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"

namespace costvol::test {

inline constexpr MatchingCost kFlowCosts[] = {MatchingCost::census, MatchingCost::multiply,
                                              MatchingCost::subtract};

struct Motion {
  double u;
  double v;
};
using MotionAt = std::function<Motion(double x, double y)>;

inline MotionAt shift(double u, double v) {
  return [=](double /*x*/, double /*y*/) { return Motion{u, v}; };
}

/// Has detail at all scales, as real scenes do. From 0 to 255.
double landscape(double x, double y, int seed = 0);

/// A grey 8-bit landscape, in which `left` is the first frame.
Pair moving_pair(int width, int height, const MotionAt& motion);

/// A textured square with its corner at (x, y), which moves over a still colour background.
struct Square {
  int x;
  int y;
  int side;
  int u;
  int v;
};
Pair square_pair(int width, int height, const Square& square);

/// A rectangle of plain stripes in the middle of a still, grey landscape, with a camera's noise.
struct StripedPanel {
  static constexpr int kWidth = 256;
  static constexpr int kHeight = 224;
  static constexpr double kHalfLength = 75;
  static constexpr double kHalfBreadth = 62;
  double degrees;  ///< Of the stripes, from the x axis.
  double period;   ///< 0 for stripes that never repeat.
  Motion motion;

  /// Of the first frame's pixel from the rim. It is negative outside.
  double depth_at(double x, double y) const;
  Pair frames() const;
};

struct FlowResult {
  Grid<float> u;
  Grid<float> v;
  Grid<float> confidence;
  Grid<float> occlusion;

  double error_at(int x, int y, Motion truth) const {
    return std::hypot(u(x, y) - truth.u, v(x, y) - truth.v);
  }
  double mean_error(const MotionAt& motion) const;
};

/// Gives all outputs. The views go to the matcher's device with their layout unchanged.
FlowResult match(FlowMatcher& matcher, const ConstView& first, const ConstView& second,
                 const ConstView& initial = {});
FlowResult flow_between(const Context& context, const FlowOptions& options, const Pair& pair);

/// Of a field (height, width, 2) on any device.
Grid<float> component_of(const Context& context, const ConstView& flow, int axis);

testing::AssertionResult same_bits(const FlowResult& actual, const FlowResult& expected);

}  // namespace costvol::test
