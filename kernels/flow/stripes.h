// The steps that stop a surface of plain stripes from sliding. Any shift along a stripe matches
// equally well, and so does one by whole periods across them. Only the surface's rim tells these
// apart. Each `size` counts cells.
#pragma once

#include "kernels/flow/descriptor.h"
#include "kernels/flow/grain.h"

namespace costvol::flow {

/// For the outermost striped cells, the flow of the rim beyond them. Elsewhere kNoMatch.
struct RimFlow {
  Vector2<Raster<float>> ends;   ///< Right along the stripes.
  Vector2<Raster<float>> sides;  ///< Right across them.
};

/// From a point inside the stripes, and from where `flow` takes it, each image is followed to the
/// rim. The flow is wrong by as much as the two distances differ.
struct MeasureRims {
  static constexpr Domain kDomain = Domain::single;
  /// In pixels, as are the others. A cell is outermost if there are no stripes this far ahead.
  static constexpr float kLookAhead = 12;
  /// The point lies this far behind it, where the flow is that of the stripes and of nothing else.
  static constexpr float kRunUp = 32;
  /// How far the first image is followed. Its rim must be the one that the grain shows.
  static constexpr int kFirstReach = 60;
  static constexpr int kSecondReach = 192;
  static constexpr int kLongestPeriod = 40;
  Size size;
  Size image;
  Raster<const Grey> first;
  Raster<const Grey> second;
  Grain grain;
  DenseFlow flow;
  RimFlow to;
};

/// Gives each striped cell the flow that its rims show, as its match. Opposite rims that disagree
/// count for nothing, as one of them is the edge of something in front.
struct PinStripes {
  static constexpr Domain kDomain = Domain::single;
  static constexpr float kStride = 8;  ///< In pixels, of the walk to each rim.
  static constexpr float kFurthestRim = 512;
  /// A cell keeps its match if the new one costs this much more: faint texture has then decided.
  static constexpr int kAllowance = 40;
  Size size;
  DescribedPair pair;
  Grain grain;
  DenseFlow flow;
  RimFlow rims;
  CellMatches matches;
};

}  // namespace costvol::flow
