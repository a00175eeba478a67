// The flow stages as plain loops.
#pragma once

#include "kernels/flow/steps.h"
#include "tests/support/grid.h"

namespace costvol::reference {

using Greys = Grid<Grey>;
using FlowFeatures = Grid<flow::Feature>;

Greys blur(const Greys& image);
Greys halve(const Greys& image);
/// With the margin.
FlowFeatures census_features(const Greys& blurred);
double sample_bilinear(const Greys& image, double x, double y);

/// Two images' features, with the margin.
struct FeaturePair {
  MatchingCost kind;
  FlowFeatures own;
  FlowFeatures other;

  Size image() const;
  /// Of a cell's centre, moved by (u, v).
  int cost(int cell_x, int cell_y, int u, int v) const;
};

struct Seed {
  int u;
  int v;
  int cost;

  bool operator==(const Seed& other) const = default;
};

/// The cheapest displacement of the window for each cell: the shortest on a tie, then the highest.
Grid<Seed> search(const FeaturePair& pair, const flow::SearchWindow& window);
Grid<Seed> improve(const FeaturePair& pair, const Grid<Seed>& seeds, Offset far_seed,
                   int smoothness);

/// Each cell's route, whose low half is `y stride + x` of its model.
Grid<flow::Route> spread(const Grid<Colour>& colours, const Grid<std::int32_t>& lengths,
                         int stride);

struct Equations {
  Grid<float> links, alone_u, alone_v, uu, uv, vv;
};
/// The change after whole red-black sweeps.
flow::Vector2<Grid<double>> relax(const Equations& equations, int sweeps);

}  // namespace costvol::reference
