// The volume lookup. Each pixel reads its own stretch of its own costs, and averages it on the way,
// so there is no pyramid. Backward, each cost gathers from the samples beside it.
#pragma once

#include <variant>

#include "kernels/common/lanewise.h"

namespace costvol::ops {

inline constexpr int kMaxVolumeLevels = 16;

struct VolumeLookup {
  DataRows volume;  ///< Or its gradient.
  RealRows position;
  DataRows out;  ///< (n, level, channel, sample, y, x), or its gradient.
  Extent pixels;
  int depth;
  int levels;
  int radius;

  Extent extent() const { return pixels; }
};

struct VolumeLookupGradient : VolumeLookup {
  bool accumulates;
};

using VolumeLookupStep = std::variant<VolumeLookup, VolumeLookupGradient>;

void run(const Cpu& cpu, DType dtype, const VolumeLookupStep& step);
void run(const Cuda& cuda, DType dtype, const VolumeLookupStep& step);

}  // namespace costvol::ops
