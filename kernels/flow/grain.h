// The steps that find where an image is plain stripes, and which way they run. Each `size` counts
// cells.
#pragma once

#include "kernels/flow/fields.h"

namespace costvol::flow {

/// Sums of products of the slopes across (x) and down (y): a structure tensor.
template <class T>
struct SlopeProducts {
  T xx;
  T xy;
  T yy;
};

/// For each cell, a unit vector along its stripes, in either sense. Zero where there are none.
using Grain = Vector2<Raster<float>>;

/// Sums over the nine squares of 2x2 pixels in each cell, in grey levels.
struct SumSlopes {
  static constexpr Domain kDomain = Domain::cells;
  Size size;
  GreyImage blurred;
  SlopeProducts<Raster<float>> to;
};

/// A cell is striped if the squared slopes around it are `kLeastRatio` times as large in one
/// direction as in the other.
struct FindGrain {
  static constexpr Domain kDomain = Domain::cells;
  static constexpr int kRadius = 2;
  static constexpr float kLeastRatio = 24;
  /// What rounding to whole grey levels may hide along the stripes.
  static constexpr float kNoise = 20;
  Size size;
  SlopeProducts<Raster<float>> slopes;
  Grain to;
};

}  // namespace costvol::flow
