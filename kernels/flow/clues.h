// The steps that hand the flow to the refiner, and take its result back. It counts in 1/256 px.
#pragma once

#include "kernels/flow/models.h"

namespace costvol::flow {

using FixedFlow = Vector2<Raster<std::int32_t>>;
inline constexpr float kFixedPixel = 256;
/// In pixels. It keeps the refiner's sums within 32 bits, and is no real flow.
inline constexpr float kLongestFixedFlow = 1 << 20;

/// A flow, and each pixel's colour under a top byte of trust.
struct Opinion {
  Raster<std::int32_t> tags;
  FixedFlow flow;
};

/// The first opinion is the dense flow, trusted by how near its cell is to a well-supported match.
/// The second is the cell's own match, trusted by its cost; without one, it is the first with no
/// trust.
struct GiveClues {
  static constexpr Domain kDomain = Domain::cells;
  Size size;  ///< In pixels, which are the lanes here.
  Size cells;
  Raster<const Colour> colour;
  DenseFlow flow;
  Raster<const Route> routes;
  CellMatches forward;
  CellMatches backward;
  Opinion first;
  Opinion second;
  FixedFlow way_back;
};

struct TakeRefined {
  static constexpr Domain kDomain = Domain::pixels;
  Size size;
  FixedFlow refined;
  DenseFlow flow;
};

}  // namespace costvol::flow
