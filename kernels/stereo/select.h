// From winners to disparity: sub-pixel fit, uniqueness and the left-right check.
#pragma once

#include <cmath>

#include "kernels/stereo/aggregate.h"

namespace costvol::stereo {

/// Marks a pixel of the other view that nothing landed on.
inline constexpr Winner kNoWinner = ~Winner{0};

/// Guesses the other view's winners without aggregating it: each of its pixels takes the best of
/// the winners that land on it. Like real ones, they count the candidates in reverse.
struct ProjectWinnersArgs {
  Size size;
  Candidates candidates;
  Raster<const Winner> winners;
  Raster<Winner> projected;
};

struct ProjectedWinner {
  int column;
  Winner winner;
};

COSTVOL_HOST_DEVICE inline ProjectedWinner project(Candidates candidates, int x, Winner winner) {
  const auto candidate = static_cast<int>(winner & kWinnerCandidateMask);
  return {x - candidates.first - candidate,
          make_winner(winner >> kWinnerSumShift, candidates.count - 1 - candidate)};
}

void project_winners(const Cpu& cpu, const ProjectWinnersArgs& args);
void project_winners(const Cuda& cuda, const ProjectWinnersArgs& args);

/// A winner's margin is its lead over the nearest distinct rival, in percent of that rival's sum.
/// Projecting favours the background, whose sums have no jumps in them. So a winner with more than
/// the first margin stands, if the other view has only something there that is the second farther.
inline constexpr int kOccluderMargin = 30;
inline constexpr int kOccluderStep = 3;
/// A pixel weighs its margin less kIdleMargin, from 1 to kMostWeight. An ordinary one has the last.
inline constexpr int kIdleMargin = 10;
inline constexpr int kMostWeight = 60;
inline constexpr int kPixelWeight = 12;

/// A pixel gets no value if its match is outside the other image, is not unique, or the other view
/// disagrees. The rest get the tip of the symmetric V through the winner and its two neighbours.
struct SelectArgs {
  Size size;
  Candidates candidates;
  Matches matches;
  Raster<const Winner> other_winners;
  /// If those are projected: 1 if higher candidates are nearer, and else -1. Otherwise 0.
  int occluder_sign;
  int uniqueness_percent;
  int left_right_tolerance;
  Raster<Disparity> disparity;
  Raster<std::int32_t> weights;  ///< For the speckle filter.
};

void select_disparity(const Cpu& cpu, const SelectArgs& args);
void select_disparity(const Cuda& cuda, const SelectArgs& args);

}  // namespace costvol::stereo
