// StereoOptions, resolved for a frame's size into what the kernels take.
#pragma once

#include "costvol/stereo.h"
#include "kernels/stereo/aggregate.h"
#include "kernels/stereo/stored_cost.h"

namespace costvol::stereo {

/// What a preset runs.
struct Stages {
  int row_step;  ///< 2 if only the even rows are matched, else 1.
  /// Otherwise the left-right check has only what the left view's winners say of the right.
  bool matches_both_views = false;
  bool filters_along_edges = false;
  bool polishes = true;      ///< The sub-pixel step and the smoothing.
  bool has_refiner = false;  ///< It takes a `row_step` of 2.
};

struct PathPenalties {
  Penalties columns;
  Penalties rows;
};

struct Settings {
  Stages stages;
  /// Unset if the costs come from a caller's volume.
  std::optional<MatchingCost> cost;
  CostScale cost_scale;  ///< For all but census.
  Candidates candidates;
  PathPenalties penalties;
  PathPenalties rough_penalties;  ///< For the refiner's second opinion, which keeps thin things.
  int uniqueness_percent;
  int left_right_tolerance;
  int speckle_size;  ///< In matched pixels.
  Disparity speckle_step;
  bool corrects_drift;
  bool requires_evidence;
  int reach;

  bool is_census() const { return cost == MatchingCost::census; }
};

bool has_refiner(Preset preset);

Settings resolve_settings(const StereoOptions& options, Size frame);
Settings resolve_settings(const StereoOptions& options, const MatchingVolume& volume);

/// For the reduced images of a tile of this size. It has no candidates if there is nothing to seek.
Settings near_search_settings(const Settings& settings, Size tile);

}  // namespace costvol::stereo
