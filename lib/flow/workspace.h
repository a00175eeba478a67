// Where everything lies in a flow matcher's block of memory. It grows with width and height, so a
// block for one frame serves every smaller one.
#pragma once

#include <array>

#include "flow/settings.h"
#include "kernels/flow/models.h"
#include "kernels/flow/stripes.h"
#include "kernels/flow/variational.h"

namespace costvol::flow {

/// One for each direction: forward, then backward.
template <class T>
using Both = std::array<T, 2>;

using FeaturePyramid = std::array<SplitRaster<Feature>, kMaxLevels>;

struct StripeMemory {
  SlopeProducts<Raster<float>> slopes;
  Grain grain;
  RimFlow rims;
};

/// Cell rasters have the size of the finest level, and serve all levels.
struct Workspace {
  Workspace(Arena& arena, Size image, const Settings& settings);

  Size size;
  Size cells;
  Extremes* extremes;

  Raster<Grey> plain_first;
  Raster<Grey> plain_second;
  Raster<Colour> colour;
  Raster<Colour> second_colour;  ///< The same raster, unless there is a refiner.
  Raster<Colour> cell_colours;
  GreyImage first;
  GreyImage first_blurred;
  /// The pyramid that is being described.
  std::array<GreyImage, kMaxLevels> grey;
  std::array<GreyImage, kMaxLevels> blurred;
  FeaturePyramid first_features;
  FeaturePyramid second_features;
  FeaturePyramid warped_features;

  Vector2<Raster<float>> hint;
  std::array<Both<Seeds>, 2> seeds;
  Both<Raster<std::int32_t>> finds;
  Both<CellMatches> unchecked;
  Both<CellMatches> matches;
  Both<CellMatches> residuals;

  Homography<Raster<float>> homographies;
  Raster<std::int32_t> lengths;
  Raster<Route> routes;
  std::array<AffineFlow<Raster<float>>, 2> models;
  DenseFlow flow;

  /// In turn: staged inputs, cost volumes, the stripes, the equations, the refiner's memory, and
  /// staged outputs, which cover no more of that than its clues.
  Scratch scratch;
  StripeMemory stripes;
  FlowEquations equations;
};

}  // namespace costvol::flow
