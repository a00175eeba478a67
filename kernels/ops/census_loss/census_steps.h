// The census loss on the CPU, as steps for lanes. Means are summed by columns, then by images.
#pragma once

#include <variant>

#include "kernels/common/lanewise.h"
#include "kernels/common/weighted_sum.h"
#include "kernels/ops/census_loss/census_loss.h"

namespace costvol::ops {

struct Census {
  DataRows images[2];
  DataRows mask;
  DataRows out;  ///< Backward it holds its gradient. A mean is one row.
  DataRows gradients[2];
  int items;
  int channels;
  Size size;
  int radius;
  SsimResult result;

  RealRows greys;  ///< (n, image, y, x)
  RealRows plane;  ///< (n, y, x): each pixel's loss, or backward its weight.
  WeightedSum* column_sums;
  WeightedSum* image_sums;  ///< After the last, the sums of all.
  bool is_backward;

  Extent extent() const { return {items, 1, 1, size}; }
};

struct CensusGreys : Census {
  Extent extent() const { return {items, 2, 1, size}; }
};
struct CensusMap : Census {};
struct CensusColumnSums : Census {
  Extent extent() const { return {items, 1, 1, {size.width, 1}}; }
};
struct CensusImageSums : Census {
  Extent extent() const { return {1, 1, 1, {larger(items, 1), 1}}; }
};
struct CensusMeans : Census {
  static Extent extent() { return {1, 1, 1, {1, 1}}; }
};
struct CensusWeights : Census {};
struct CensusGradients : Census {};

using CensusStep = std::variant<CensusGreys, CensusMap, CensusColumnSums, CensusImageSums,
                                CensusMeans, CensusWeights, CensusGradients>;

void run(const Cpu& cpu, DType dtype, const CensusStep& step);

}  // namespace costvol::ops
