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

/// A pixel gets no value if its match is outside the other image, is not unique, or the other view
/// disagrees. The rest get the tip of the symmetric V through the winner and its two neighbours.
struct SelectArgs {
  Size size;
  Candidates candidates;
  Matches matches;
  Raster<const Winner> other_winners;
  int uniqueness_percent;
  int left_right_tolerance;
  Raster<Disparity> disparity;
};

void select_disparity(const Cpu& cpu, const SelectArgs& args);
void select_disparity(const Cuda& cuda, const SelectArgs& args);

}  // namespace costvol::stereo
