// The refiner as plain loops.
#pragma once

#include <array>
#include <span>

#include "network/design.h"
#include "tests/support/grid.h"

namespace costvol::reference {

using Channels = Grid<std::vector<int>>;

/// The layer's numbers are on the host.
Channels apply_layer(const network::Layer& layer, const Channels& input);
Channels halve_channels(const Channels& fine);
/// `coarse` has cells of 2^`shift` times the size.
Channels merge_channels(const Channels& fine, const Channels& coarse, int shift);

/// In 1/256 px. Stereo leaves the second at 0.
using Displacement = std::array<int, 2>;

struct Guess {
  Displacement value{};
  Colour colour = 0;
  int trust = 0;
};

struct Look {
  int census = 0;
  int wide_census = 0;
  Colour colour = 0;
  int gradient = 0;
};

Grid<Look> look_at(const Grid<Grey>& grey, const Grid<Colour>& colour);

struct RefinerClues {
  Grid<Look> own;
  Grid<Look> other;
  Grid<Displacement> way_back;
  Grid<Guess> first;
  Grid<Guess> second;
};

Grid<Guess> refine(network::Task task, const RefinerClues& clues,
                   std::span<const network::Layer> layers);
float chance_of_trust(int trust);

}  // namespace costvol::reference
