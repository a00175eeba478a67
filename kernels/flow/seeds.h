// The steps that match each cell's centre, its seed, to a whole pixel of the other image, and then
// keep the matches that can be trusted. Each `size` counts cells.
#pragma once

#include "kernels/flow/descriptor.h"

namespace costvol::flow {

struct Seeds {
  Vector2<Raster<std::int32_t>> flow;
  Raster<std::int32_t> cost;
};

/// Reads a caller's flow at the seeds. Anything that is not a plausible number becomes zero.
struct SampleHint {
  static constexpr Domain kDomain = Domain::single;
  Size size;
  Size image;
  FlowView flow;
  Vector2<Raster<float>> hint;
};

/// Starts each seed at the cheapest of its four nearest parents, doubled, and the hint.
struct InheritSeeds {
  static constexpr Domain kDomain = Domain::cells;
  Size size;
  DescribedPair pair;
  Size parent_size;  ///< Empty on the coarsest level, where seeds start at rest.
  Seeds parents;
  Size hint_size;  ///< Empty if there is no hint.
  Vector2<Raster<float>> hint;
  int level;
  float hint_scale;
  Seeds to;
};

/// One round of regularised search. Each seed tries the flow of four neighbours and of four seeds
/// further off, and then the eight pixels around the best. It takes the lowest
///
///   10 cost + smoothness * sum over its eight neighbours of min(kSmoothLimit, L1 distance)
struct ImproveSeeds {
  static constexpr Domain kDomain = Domain::cells;
  static constexpr int kSmoothLimit = 6;
  static constexpr int kSources = 8;
  Size size;
  DescribedPair pair;
  Offset far_seed;  ///< With its three quarter turns.
  int smoothness;
  /// `to` holds what `from` was made from, so a seed that stayed put need not look around again.
  bool skips_settled;
  Seeds from;
  Seeds to;

  /// Where the seeds that are tried lie, in their order.
  COSTVOL_HOST_DEVICE Offset source(int index) const {
    const Offset first = index < 4 ? Offset{0, 1} : far_seed;
    const Offset turned = index % 2 == 0 ? first : Offset{-first.y, first.x};
    return index % 4 < 2 ? turned : Offset{-turned.x, -turned.y};
  }
};

/// Fits a V to the costs along each axis. A seed whose cost does not rise along both has no match.
struct RefineSeeds {
  static constexpr Domain kDomain = Domain::cells;
  Size size;
  DescribedPair pair;
  Seeds seeds;
  CellMatches to;
};

/// Keeps the matches that the other image's match leads back from.
struct CrossCheck {
  static constexpr Domain kDomain = Domain::cells;
  static constexpr float kTolerance = 1.5F;
  Size size;
  CellMatches own;
  CellMatches other;
  CellMatches to;
};

/// `residual` leads into the second image as warped by `flow`. Added to that flow, it replaces
/// `matches` unless it costs clearly more.
struct MergeMatches {
  static constexpr Domain kDomain = Domain::cells;
  static constexpr int kAllowance = 10;
  Size size;
  CellMatches residual;
  DenseFlow flow;
  CellMatches matches;
};

}  // namespace costvol::flow
