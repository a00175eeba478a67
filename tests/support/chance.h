// A table of chances, read the plain way.
#pragma once

#include <cmath>

#include "kernels/common/chance.h"

namespace costvol::reference {

inline double chance_in(const ChanceTable& table, double score) {
  constexpr double kScores[] = {0, 0.0625, 0.25, 0.5, 0.75, 1};
  int knot = 0;
  while (score > kScores[knot + 1]) ++knot;
  return std::lerp(table.chances[knot], table.chances[knot + 1],
                   (score - kScores[knot]) / (kScores[knot + 1] - kScores[knot]));
}

}  // namespace costvol::reference
