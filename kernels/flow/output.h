// The steps that write a caller's views. Each `size` counts pixels.
#pragma once

#include "kernels/common/chance.h"
#include "kernels/flow/models.h"

namespace costvol::flow {

struct WriteFlow {
  static constexpr Domain kDomain = Domain::single;
  Size size;
  DenseFlow flow;
  FlowView to;
};

COSTVOL_HOST_DEVICE constexpr ChanceTable score_table() {
  return {{0.1F, 0.2F, 0.48F, 0.76F, 0.96F, 1}};
}

/// The score is the product of how near the cell is to a well-supported match, and of how well the
/// pixel's own descriptor matches where its flow ends.
struct WriteConfidence {
  static constexpr Domain kDomain = Domain::single;
  Size size;
  Size cells;
  DescribedPair pair;
  Raster<const Route> routes;
  DenseFlow flow;
  FloatMap to;
};

/// In its place, where there is a refiner.
struct WriteChance {
  static constexpr Domain kDomain = Domain::single;
  Size size;
  Raster<const float> chances;
  FloatMap to;
};

/// A pixel is occluded if its flow leaves the image. So is one whose cell has no match like its
/// flow, if the place where it ends was matched to somewhere else.
struct WriteOcclusion {
  static constexpr Domain kDomain = Domain::single;
  static constexpr std::uint8_t kOccluded = 255;
  Size size;
  Size cells;
  CellMatches forward;
  CellMatches backward;
  DenseFlow flow;
  std::uint8_t* to;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

}  // namespace costvol::flow
