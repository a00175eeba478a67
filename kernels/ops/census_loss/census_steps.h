// The census loss on the CPU, as steps for lanes. They work on one band of an image's rows.
#pragma once

#include <variant>

#include "kernels/common/lanewise.h"
#include "kernels/common/weighted_sum.h"
#include "kernels/ops/census_loss/census_loss.h"

namespace costvol::ops {

inline constexpr int kWeightSheet = 2;

struct Census {
  DataRows images[2];
  DataRows weights;  ///< The mask, or backward the map's gradient. Ones, if they are absent.
  DataRows map;      ///< Absent for a mean.
  DataRows gradients[2];
  int channels;
  Size size;
  int radius;
  double gradient_per_weight;

  int item;
  Span rows;
  RealRows sheets;        ///< Of the held rows: both greys, and backward the weights.
  WeightedSum* row_sums;  ///< For a mean: one for each of `rows`.

  /// The rows that the patches reach.
  Span held() const {
    return Span{rows.begin - radius, rows.end + radius}.within({0, size.height});
  }
  Extent extent() const { return {1, 1, 1, {size.width, rows.length()}}; }
};

struct CensusSheets : Census {
  Extent extent() const {
    const bool needs_weights = gradients[0] || gradients[1];
    return {1, kWeightSheet + (needs_weights ? 1 : 0), 1, {size.width, held().length()}};
  }
};
struct CensusLosses : Census {};
/// It adds up the weights alone.
struct CensusWeights : Census {};
struct CensusGradients : Census {};

using CensusStep = std::variant<CensusSheets, CensusLosses, CensusWeights, CensusGradients>;

void run(const Cpu& cpu, DType dtype, const CensusStep& step);

}  // namespace costvol::ops
