// What the cost-volume operators have in common.
//
// - Data is float16, bfloat16, float32 or float64; the 16-bit types are summed in float32. All
//   views of a call have one type and lie on one device.
// - Views may have any strides. Outputs are overwritten, and must not overlap inputs.
// - Host views are computed on the context's threads. With views on its GPU, a call only enqueues
//   work on its stream, and a CUDA graph can capture it.
// - A `name_backward` function computes the gradients whose views are given: pass `{}` for one
//   that you do not need.
// - A call gives the same bits on every run and for any number of threads. WarpOptions and
//   PlaneSweepOptions have the exceptions.
#pragma once

#include <array>

#pragma GCC visibility push(default)
namespace costvol {

/// How two feature values are compared. The results are summed over the channels.
enum class Comparison {
  multiply,  ///< a b
  subtract,  ///< |a - b|, whose slope at 0 is 0
};
constexpr auto names_of(Comparison /*any*/) { return std::array{"multiply", "subtract"}; }

/// A value for each image axis.
struct PerAxis {
  int x = 0;
  int y = 0;

  constexpr PerAxis() = default;
  constexpr PerAxis(int both) : x(both), y(both) {}
  constexpr PerAxis(int along_x, int along_y) : x(along_x), y(along_y) {}
};

}  // namespace costvol
#pragma GCC visibility pop
