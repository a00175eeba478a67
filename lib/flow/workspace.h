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

using FeaturePyramid = std::array<kernels::SplitPlane<kernels::Feature>, kMaxLevels>;

/// Cell planes have the size of the finest level, and serve all levels.
struct Workspace {
  Workspace(Arena& arena, kernels::Size image, const Settings& settings);

  kernels::Size size;
  kernels::Size cells;
  float* peaks;

  kernels::Plane<kernels::Grey> plain_first;
  kernels::Plane<kernels::Grey> plain_second;
  kernels::Plane<kernels::Colour> colour;
  kernels::Plane<kernels::Colour> cell_colours;
  kernels::GreyImage first;
  kernels::GreyImage first_blurred;
  /// The pyramid that is being described.
  std::array<kernels::GreyImage, kMaxLevels> grey;
  std::array<kernels::GreyImage, kMaxLevels> blurred;
  FeaturePyramid first_features;
  FeaturePyramid second_features;
  FeaturePyramid warped_features;

  kernels::Vector2<kernels::Plane<float>> hint;
  std::array<Both<kernels::Seeds>, 2> seeds;
  Both<kernels::Plane<std::int32_t>> finds;
  Both<kernels::CellMatches> unchecked;
  Both<kernels::CellMatches> matches;
  Both<kernels::CellMatches> residuals;

  kernels::PlanarFlow<kernels::Plane<float>> planes;
  kernels::Plane<std::int32_t> lengths;
  kernels::Plane<kernels::Route> routes;
  std::array<kernels::AffineFlow<kernels::Plane<float>>, 2> models;
  kernels::DenseFlow flow;

  /// In turn: staged inputs, cost volumes, the equations, and staged outputs.
  Scratch scratch;
  kernels::FlowEquations equations;
};

}  // namespace costvol::flow
