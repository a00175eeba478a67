// The census loss. A pixel walks through its patch in two grey images. A term is the same from
// either of its pixels, so backward a pixel gathers both with one walk. Means are summed in double
// and in a fixed order: by columns, then by images.
#pragma once

#include <variant>

#include "costvol/ssim.h"
#include "kernels/common/lanewise.h"

namespace costvol::ops {

struct CensusSums {
  double loss;
  double weight;
};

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
  CensusSums* column_sums;
  CensusSums* image_sums;  ///< After the last, the sums of all.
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
void run(const Cuda& cuda, DType dtype, const CensusStep& step);

}  // namespace costvol::ops
