// Where everything lies in a flow matcher's block of memory. It grows with width and height, so a
// block for one frame serves every smaller one.
#pragma once

#include <array>

#include "flow/settings.h"
#include "kernels/flow/models.h"
#include "kernels/flow/variational.h"

namespace costvol::flow {

/// One for each direction: forward, then backward.
template <class T>
using Both = std::array<T, 2>;

using FeaturePyramid = std::array<SplitPlane<Feature>, kMaxLevels>;

/// Cell planes have the size of the finest level, and serve all levels.
struct Workspace {
  Workspace(Arena& arena, Size image, const Settings& settings);

  Size size;
  Size cells;
  float* peaks;

  Plane<Grey> plain_first;
  Plane<Grey> plain_second;
  Plane<Colour> colour;
  Plane<Colour> cell_colours;
  GreyImage first;
  GreyImage first_blurred;
  /// The pyramid that is being described.
  std::array<GreyImage, kMaxLevels> grey;
  std::array<GreyImage, kMaxLevels> blurred;
  FeaturePyramid first_features;
  FeaturePyramid second_features;
  FeaturePyramid warped_features;

  Vector2<Plane<float>> hint;
  std::array<Both<Seeds>, 2> seeds;
  Both<Plane<std::int32_t>> finds;
  Both<CellMatches> unchecked;
  Both<CellMatches> matches;
  Both<CellMatches> residuals;

  PlanarFlow<Plane<float>> planes;
  Plane<std::int32_t> lengths;
  Plane<Route> routes;
  std::array<AffineFlow<Plane<float>>, 2> models;
  DenseFlow flow;

  /// In turn: staged inputs, cost volumes, the equations, and staged outputs.
  Scratch scratch;
  FlowEquations equations;
};

}  // namespace costvol::flow
