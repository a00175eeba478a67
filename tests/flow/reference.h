// The flow steps as plain loops. A rule's numbers are written out again, so that a slip in a
// kernel's constant shows.
#pragma once

#include <functional>

#include "kernels/flow/steps.h"
#include "tests/support/grid.h"

namespace costvol::reference {

struct Vector {
  double u = 0;
  double v = 0;

  Vector operator+(Vector other) const { return {u + other.u, v + other.v}; }
  Vector operator-(Vector other) const { return {u - other.u, v - other.v}; }
  Vector operator*(double factor) const { return {u * factor, v * factor}; }
  double dot(Vector other) const { return u * other.u + v * other.v; }
  bool operator==(const Vector& other) const = default;
};

using Field = Grid<Vector>;
using Greys = Grid<Grey>;
using FlowFeatures = Grid<flow::Feature>;

inline constexpr Vector kUnmatched{flow::kNoMatch, flow::kNoMatch};

template <class T, class Member>
Grid<Member> part_of(const Grid<T>& grid, Member T::*member) {
  return grid_like<Member>(grid, [&](int x, int y) { return grid(x, y).*member; });
}

// Pyramid

Greys blur(const Greys& image);
Greys halve(const Greys& image);
/// With the margin.
FlowFeatures census_features(const Greys& blurred);
/// With the margin, and before they are rounded to bytes around 128.
Field gradient_features(const Greys& blurred);
double sample_bilinear(const Greys& image, double x, double y);

// Descriptors

Offset seed_pixel(Size image, int cell_x, int cell_y);
/// The nearest pixel to where `flow` leads.
Offset end_pixel(Offset start, Vector flow);
/// The cost of a sum over the taps of differing bits, distances or squares.
int cost_of_sum(MatchingCost kind, int sum);

/// Two images' features, with the margin.
struct FeaturePair {
  MatchingCost kind;
  FlowFeatures own;
  FlowFeatures other;

  Size image() const;
  FeaturePair reversed() const { return {kind, other, own}; }
  int cost(Offset from, Offset to) const;
  /// Of a cell's centre, moved by (u, v).
  int cost(int cell_x, int cell_y, int u, int v) const;
};

// Search

struct Seed {
  int u;
  int v;
  int cost;

  bool operator==(const Seed& other) const = default;
};

/// The cheapest displacement of the window: the shortest on a tie, then the highest.
Seed cheapest_in(const flow::SearchWindow& window, const std::function<int(int u, int v)>& cost_at);
Grid<Seed> search(const FeaturePair& pair, const flow::SearchWindow& window);
Grid<Seed> adopt(const FeaturePair& pair, const flow::SearchWindow& window, const Grid<Seed>& finds,
                 const Grid<Seed>& seeds);

// Seeds

struct FlowMatches {
  Field flow;
  Grid<std::int32_t> cost;
};

Field sample_hint(const Field& flow);
/// `parents` and `hint` may be empty.
Grid<Seed> inherit(const FeaturePair& pair, const Grid<Seed>& parents, const Field& hint, int level,
                   double hint_scale);
/// `earlier` is what `seeds` were made from, or empty if settled seeds look around too.
Grid<Seed> improve(const FeaturePair& pair, const Grid<Seed>& seeds, const Grid<Seed>& earlier,
                   Offset far_seed, int smoothness);
FlowMatches refine_seeds(const FeaturePair& pair, const Grid<Seed>& seeds);
FlowMatches cross_check(const FlowMatches& own, const FlowMatches& other);
FlowMatches merge_matches(const FlowMatches& residual, const Field& flow, FlowMatches matches);

// Models

struct Affine {
  Vector at_centre;
  Vector by_x;
  Vector by_y;
};

struct Model {
  Affine affine;
  Vector tilt;
  std::int32_t length = flow::kEndlessLength;

  /// At `p` pixels from the centre of its cell.
  Vector flow_at(Vector p) const;
};

Grid<Colour> average_colours(const Grid<Colour>& image);
Grid<Model> fit_models(const Field& matches, const flow::SupportRings& rings);
/// Each cell's route, whose low half is `y stride + x` of its model.
Grid<flow::Route> spread(const Grid<Colour>& colours, const Grid<std::int32_t>& lengths,
                         int stride);
/// `sources` holds the cell at the end of each route.
Grid<Affine> assign_models(const FeaturePair& pair, const Grid<Model>& models,
                           const Grid<Offset>& sources);
Grid<Affine> exchange_models(const FeaturePair& pair, const Grid<Affine>& models);
Field densify(const Grid<Colour>& image, const Grid<Colour>& cell_colours,
              const Grid<Affine>& models);

// Variational refinement

struct Equations {
  Grid<float> links, alone_u, alone_v, uu, uv, vv;
};

Grid<float> weigh_links(const Greys& blurred, const Field& flow, double least_slope);
Equations linearise(const Greys& first, const Greys& warped, const Field& flow,
                    const Grid<float>& links);
/// The change after whole red-black sweeps.
flow::Vector2<Grid<double>> relax(const Equations& equations, int sweeps);

// Output

/// `lengths` are those of the cells' routes.
Grid<float> flow_confidence(const FeaturePair& pair, const Grid<std::int32_t>& lengths,
                            const Field& flow);
Grid<std::uint8_t> flow_occlusion(const Field& forward, const Field& backward, const Field& flow);

}  // namespace costvol::reference
