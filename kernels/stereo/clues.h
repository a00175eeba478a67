// Hands a match to the refiner, and takes its result back. The refiner counts displacements: the
// disparities negated, in a left view or a mirrored right one.
#pragma once

#include <variant>

#include "kernels/stereo/select.h"

namespace costvol::stereo {

/// A raster of displacements, and one with each pixel's colour under a top byte of trust.
struct Opinion {
  Raster<std::int32_t> tags;
  Raster<std::int32_t> values;
};

/// The first opinion is `disparity`, trusted by its winner's lead, or in a hole the winner with no
/// trust. The second is what the other view's rough winners say, trusted by their cost. Winners
/// are those of the even rows, and an odd row has the ones above it.
struct GiveClues {
  Size size;
  Candidates candidates;
  int sign;
  Raster<const Colour> colour;
  Raster<const Disparity> disparity;
  Matches matches;
  Raster<const Winner> rough_winners;
  Raster<const Winner> projected;  ///< Those, in this view.
  Opinion first;
  Opinion second;
  Raster<std::int32_t> way_back;
};

/// A value that is less likely than this to be within a pixel is a hole.
inline constexpr float kLeastChance = 0.3F;

/// `values` become disparities within the range, in place. `likely` gets the same with holes.
struct TakeRefined {
  Size size;
  Candidates candidates;
  int sign;
  Raster<std::int32_t> values;
  Raster<const float> chances;
  Raster<Disparity> likely;
};

using ClueStep = std::variant<GiveClues, TakeRefined>;

void run(const Cpu& cpu, const ClueStep& step);
void run(const Cuda& cuda, const ClueStep& step);

}  // namespace costvol::stereo
