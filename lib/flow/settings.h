// How much work each preset does.
#pragma once

#include <algorithm>

#include "costvol/flow.h"
#include "kernels/flow/models.h"
#include "kernels/flow/search.h"
#include "matching/per_preset.h"

namespace costvol::flow {

/// Level l of a pyramid is the image halved l times.
inline constexpr int kMaxLevels = 12;
/// A rematch starts on this level, and no search looks at a finer one.
inline constexpr int kQuarterLevel = 2;

/// Every seed of the coarsest level gets the best of this window.
inline constexpr SearchWindow kCoarseWindow{16, 1, -1, 100};
/// On each level, a seed with a poor match looks for a far better one. This finds objects that
/// are too small for the levels above.
inline constexpr SearchWindow kObjectWindow{48, 2, 50, 70};

struct Effort {
  bool seeks_objects;
  int finest_rounds;  ///< Of ImproveSeeds.
  int coarser_rounds;
  const SupportRings& (*rings)();
  int exchanges;
  /// Each matches again, against the second image as warped by the flow so far. That undoes zoom,
  /// turn and slant, so matches grow into surfaces where the plain images were too unlike.
  int rematches;
  /// The last so many of them end by pinning stripes. One leaves part of a surface a period off.
  int pinnings;
  int warps;  ///< Of the variational refinement.
  int sweeps;
  float least_slope;
  bool has_refiner;
};

inline constexpr matching::PerPreset<Effort> kEfforts{.fast = {.seeks_objects = false,
                                                               .finest_rounds = 2,
                                                               .coarser_rounds = 5,
                                                               .rings = SupportRings::sparse,
                                                               .exchanges = 0,
                                                               .rematches = 0,
                                                               .pinnings = 0,
                                                               .warps = 1,
                                                               .sweeps = 5,
                                                               .least_slope = 0.1F,
                                                               .has_refiner = false},
                                                      .accurate = {.seeks_objects = true,
                                                                   .finest_rounds = 3,
                                                                   .coarser_rounds = 5,
                                                                   .rings = SupportRings::dense,
                                                                   .exchanges = 2,
                                                                   .rematches = 3,
                                                                   .pinnings = 2,
                                                                   .warps = 4,
                                                                   .sweeps = 5,
                                                                   .least_slope = 0.03F,
                                                                   .has_refiner = true}};

struct Settings : Effort {
  MatchingCost cost;
  std::optional<BayerPattern> bayer;
};

inline Settings settings_for(const FlowOptions& options) {
  return {kEfforts[options.preset], options.cost, options.bayer};
}

inline Size size_of_level(Size image, int level) {
  return tiles_for(image, {1 << level, 1 << level});
}

/// Small enough for kCoarseWindow to span a sixth of its longer side each way, unless its shorter
/// side would then be thinner than a descriptor.
inline int coarsest_level(Size image) {
  constexpr int kLongestSide = 6 * kCoarseWindow.radius;
  constexpr int kShortestToHalve = 24;
  int level = kQuarterLevel;
  for (; level + 1 < kMaxLevels; ++level) {
    const auto [width, height] = size_of_level(image, level);
    if (std::max(width, height) <= kLongestSide || std::min(width, height) < kShortestToHalve)
      break;
  }
  return level;
}

}  // namespace costvol::flow
