// Convex upsampling. A coarse pixel makes its fine ones, and the softmax stays in registers.
// Backward, it adds up what they owe each of its nine neighbours, which then gather.
#pragma once

#include <variant>

#include "kernels/common/lanewise.h"

namespace costvol::ops {

inline constexpr int kNeighbours = 9;

/// Fine maps have the axes (n, channel, i, j, y, x), for pixel (f y + i, f x + j).
struct Convex {
  DataRows values;
  DataRows mask;  ///< Fine, with a channel for each neighbour.
  DataRows out;   ///< Fine. Backward it holds its gradient.
  int items;
  int channels;
  int factor;
  Size size;
  double scale;
};

struct ConvexUpsample : Convex {
  Extent extent() const { return {items, factor, 1, size}; }
};

struct ConvexShares : Convex {
  DataRows grad_mask;
  RealRows shares;  ///< (n, channel, neighbour, y, x)

  Extent extent() const { return {items, 1, 1, size}; }
};

struct ConvexGradient : Convex {
  RealRows shares;
  DataRows grad_values;

  Extent extent() const { return {items, channels, 1, size}; }
};

using ConvexStep = std::variant<ConvexUpsample, ConvexShares, ConvexGradient>;

void run(const Cpu& cpu, DType dtype, const ConvexStep& step);
void run(const Cuda& cuda, DType dtype, const ConvexStep& step);

}  // namespace costvol::ops
