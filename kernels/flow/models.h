// The steps from sparse matches to dense flow. Each match gets the homography of the surface
// that it lies on; each cell takes a well-supported model that it reaches without crossing image
// edges; each pixel follows a cell of its own colour. A `size` counts cells unless it says
// otherwise.
#pragma once

#include "core/backend.h"
#include "kernels/flow/descriptor.h"

namespace costvol::flow {

/// The mean colour of each cell.
struct AverageColours {
  static constexpr Domain kDomain = Domain::single;
  Size size;
  Size image;
  Raster<const Colour> colour;
  Raster<Colour> to;
};

/// The flow at p, in pixels from a cell's centre, is `at_centre + by_x p.x + by_y p.y`.
template <class T>
struct AffineFlow {
  Vector2<T> at_centre;
  Vector2<T> by_x;
  Vector2<T> by_y;
};

/// With t = tilt . p, the flow is `at_centre + (by_x p.x + by_y p.y - t p) / (1 +
/// t)`. An affine model would fall short where a near road leaves the frame.
template <class T>
struct Homography {
  AffineFlow<T> affine;
  Vector2<T> tilt;
};

/// How a cell reaches a model: the length of the way in the high half, and the model's place in
/// its rasters in the low half. So the lowest is the nearest, whatever the order of comparison.
using Route = std::int64_t;
/// A model with no support at all would start with this length, and one with full support with 0.
inline constexpr int kUnsupportedLength = 400;
inline constexpr int kEndlessLength = 1 << 30;

COSTVOL_HOST_DEVICE inline Route route_of_length(int length) { return Route{length} << 32; }
COSTVOL_HOST_DEVICE inline int length_of(Route route) { return static_cast<int>(route >> 32); }

/// The length of a step between neighbouring cells.
COSTVOL_HOST_DEVICE inline int step_length(Colour a, Colour b) {
  return 8 + 3 * colour_distance(a, b);
}

/// The cells that a fit looks at: the 3x3 around its own, and then ever wider rings.
struct SupportRings {
  static constexpr int kRings = 7;
  static constexpr int kMostPerRing = 16;
  struct Sample {
    std::int8_t x;
    std::int8_t y;
  };

  Sample samples[kRings][kMostPerRing];
  int counts[kRings];
  /// A match further than this from the model, in pixels, has no weight.
  float tolerances[kRings];

  static const SupportRings& dense();
  static const SupportRings& sparse();
};

/// Grows each match's model ring by ring. The model so far weighs the next ring, so matches on
/// other surfaces drop out, however many they are. A cell with no model gets zeros.
struct FitModels {
  static constexpr Domain kDomain = Domain::cells;
  /// The least share of the samples that must agree. Below it the match is taken for a mistake.
  static constexpr float kLeastSupport = 0.2F;
  Size size;
  SupportRings rings;
  CellMatches matches;
  Homography<Raster<float>> models;
  Raster<std::int32_t> lengths;  ///< Each model's own, or kEndlessLength.
};

/// Finds short routes: along rows and then columns, both ways, `kRounds` times.
struct SpreadModels {
  static constexpr int kRounds = 2;
  Size size;
  Raster<const Colour> colours;
  Raster<const std::int32_t> lengths;  ///< Of the same stride as the models and the routes.
  Raster<Route> routes;

  COSTVOL_HOST_DEVICE Route own_route(int x, int y) const {
    return route_of_length(lengths(x, y)) | (y * lengths.stride + x);
  }
};

void spread_models(const Cpu& cpu, const SpreadModels& spread);
void spread_models(const Cuda& cuda, const SpreadModels& spread);

/// Gives each cell the model at the end of its route. It keeps its own if that matches clearly
/// better, as the rim of a small object has little support, and would go to the background.
struct AssignModels {
  static constexpr Domain kDomain = Domain::cells;
  Size size;
  DescribedPair pair;
  Homography<Raster<float>> models;
  Raster<std::int32_t> lengths;
  Raster<const Route> routes;
  AffineFlow<Raster<float>> to;
};

/// Each cell takes one of its four neighbours' models if that matches clearly better.
struct ExchangeModels {
  static constexpr Domain kDomain = Domain::cells;
  Size size;
  DescribedPair pair;
  AffineFlow<Raster<float>> from;
  AffineFlow<Raster<float>> to;
};

/// Each pixel follows that of the four cells around it which is nearest in colour and place.
struct Densify {
  static constexpr Domain kDomain = Domain::pixels;
  static constexpr int kLevelsPerPixel = 3;
  Size size;  ///< In pixels.
  Size cells;
  Raster<const Colour> colour;
  Raster<const Colour> cell_colours;
  AffineFlow<Raster<float>> models;
  DenseFlow to;
};

}  // namespace costvol::flow
