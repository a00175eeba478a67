// From the wide search to the matches that are trusted.
#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "tests/flow/reference.h"

namespace costvol::reference {

Seed cheapest_in(const flow::SearchWindow& window,
                 const std::function<int(int u, int v)>& cost_at) {
  const auto rank = [](const Seed& seed) {
    return std::tuple(seed.cost, std::abs(seed.u) + std::abs(seed.v), seed.v, seed.u);
  };
  Seed best{0, 0, flow::kOutsideCost};
  for (int v = -window.radius; v <= window.radius; v += window.step) {
    for (int u = -window.radius; u <= window.radius; u += window.step) {
      const Seed seed{u, v, cost_at(u, v)};
      if (rank(seed) < rank(best)) best = seed;
    }
  }
  return best;
}

Grid<Seed> search(const FeaturePair& pair, const flow::SearchWindow& window) {
  const auto [width, height] = flow::cells_of(pair.image());
  return make_grid<Seed>(width, height, [&](int x, int y) {
    return cheapest_in(window, [&](int u, int v) { return pair.cost(x, y, u, v); });
  });
}

Grid<Seed> adopt(const FeaturePair& pair, const flow::SearchWindow& window, const Grid<Seed>& finds,
                 const Grid<Seed>& seeds) {
  return grid_like<Seed>(seeds, [&](int x, int y) {
    const Seed& seed = seeds(x, y);
    if (seed.cost <= window.good_cost) return seed;
    Seed best = finds(x, y);
    for (int i = 0; i < 9 && window.step > 1; ++i) {
      const int u = finds(x, y).u + i % 3 - 1;
      const int v = finds(x, y).v + i / 3 - 1;
      if (pair.cost(x, y, u, v) < best.cost) best = {u, v, pair.cost(x, y, u, v)};
    }
    return best.cost < seed.cost * window.winning_percent / 100.0 ? best : seed;
  });
}

Field sample_hint(const Field& flow) {
  const Size image{flow.width, flow.height};
  const auto [width, height] = flow::cells_of(image);
  return make_grid<Vector>(width, height, [&](int x, int y) {
    const Offset seed = seed_pixel(image, x, y);
    const Vector hint = flow(seed.x, seed.y);
    if (std::isnan(hint.u) || std::isnan(hint.v)) return Vector{};
    return std::abs(hint.u) > image.width || std::abs(hint.v) > image.height ? Vector{} : hint;
  });
}

Grid<Seed> inherit(const FeaturePair& pair, const Grid<Seed>& parents, const Field& hint, int level,
                   double hint_scale) {
  // The last cell whose centre is not beyond this one's, on a level `scale` times as large.
  const auto cell_before = [](int cell, double scale) {
    return static_cast<int>(std::floor((cell + 0.5) * scale - 0.5));
  };
  const auto cell_under = [&](int cell) { return static_cast<int>(std::ldexp(cell + 0.5, level)); };
  const auto [width, height] = flow::cells_of(pair.image());
  return make_grid<Seed>(width, height, [&](int x, int y) {
    std::vector<Seed> candidates;
    const auto offer = [&](Offset by) {
      candidates.push_back({by.x, by.y, pair.cost(x, y, by.x, by.y)});
    };
    if (parents.values.empty()) offer({0, 0});
    for (int i = 0; i < 4 && !parents.values.empty(); ++i) {
      const Seed& parent =
          parents.clamped(cell_before(x, 0.5) + i % 2, cell_before(y, 0.5) + i / 2);
      offer({2 * parent.u, 2 * parent.v});
    }
    if (!hint.values.empty()) {
      offer(end_pixel({0, 0}, hint.clamped(cell_under(x), cell_under(y)) * hint_scale));
    }
    return *std::ranges::min_element(candidates, {}, &Seed::cost);
  });
}

Grid<Seed> improve(const FeaturePair& pair, const Grid<Seed>& seeds, const Grid<Seed>& earlier,
                   Offset far_seed, int smoothness) {
  constexpr Offset kAround[] = {{-1, -1}, {0, -1}, {1, -1}, {-1, 0},
                                {1, 0},   {-1, 1}, {0, 1},  {1, 1}};
  return grid_like<Seed>(seeds, [&](int x, int y) {
    const auto energy = [&](const Seed& seed) {
      int sum = 10 * seed.cost;
      for (const Offset by : kAround) {
        const Seed& other = seeds.clamped(x + by.x, y + by.y);
        sum += smoothness * std::min(std::abs(other.u - seed.u) + std::abs(other.v - seed.v), 6);
      }
      return sum;
    };
    Seed best = seeds(x, y);
    const auto consider = [&](int u, int v) {
      const Seed seed{u, v, pair.cost(x, y, u, v)};
      if (seed.cost < flow::kOutsideCost && energy(seed) < energy(best)) best = seed;
    };
    for (Offset by : {Offset{0, 1}, far_seed}) {
      for (int turn = 0; turn < 4; ++turn, by = {-by.y, by.x}) {
        const Seed& other = seeds.clamped(x + by.x, y + by.y);
        if (std::abs(other.u - best.u) > 1 || std::abs(other.v - best.v) > 1)
          consider(other.u, other.v);
      }
    }
    const Seed centre = best;
    const bool is_settled =
        !earlier.values.empty() && centre == seeds(x, y) && centre == earlier(x, y);
    if (is_settled || centre.cost == flow::kOutsideCost) return best;
    for (const Offset by : kAround) consider(centre.u + by.x, centre.v + by.y);
    return best;
  });
}

FlowMatches refine_seeds(const FeaturePair& pair, const Grid<Seed>& seeds) {
  const Field refined = grid_like<Vector>(seeds, [&](int x, int y) {
    const Seed& seed = seeds(x, y);
    if (seed.cost == flow::kOutsideCost) return kUnmatched;
    Vector match{1.0 * seed.u, 1.0 * seed.v};
    for (const Offset axis : {Offset{1, 0}, Offset{0, 1}}) {
      const int before = pair.cost(x, y, seed.u - axis.x, seed.v - axis.y);
      const int after = pair.cost(x, y, seed.u + axis.x, seed.v + axis.y);
      if ((before + after) / 2.0 <= seed.cost) return kUnmatched;
      const auto [lower, higher] = std::minmax(before, after);
      if (seed.cost == 0 || higher == flow::kOutsideCost) continue;
      // One arm of the V falls through the higher neighbour and the seed. The other rises as
      // steeply through the lower neighbour, and they meet this far towards it.
      const double slope = higher - seed.cost;
      const double tip = std::min(0.5 - (lower - seed.cost) / (2 * slope), 0.5);
      match = match + Vector{1.0 * axis.x, 1.0 * axis.y} * (after < before ? tip : -tip);
    }
    return match;
  });
  return {refined, part_of(seeds, &Seed::cost)};
}

FlowMatches cross_check(const FlowMatches& own, const FlowMatches& other) {
  const Field kept = grid_like<Vector>(own.flow, [&](int x, int y) {
    const Vector there = own.flow(x, y);
    if (there == kUnmatched) return kUnmatched;
    const auto cell_at = [](double pixel) { return static_cast<int>(std::floor(pixel / 4)); };
    const Vector back =
        other.flow.clamped(cell_at(4 * x + 2 + there.u), cell_at(4 * y + 2 + there.v));
    const Vector miss = there + back;
    return std::hypot(miss.u, miss.v) < 1.5 ? there : kUnmatched;
  });
  return {kept, own.cost};
}

FlowMatches merge_matches(const FlowMatches& residual, const Field& flow, FlowMatches matches) {
  for (int y = 0; y < matches.flow.height; ++y) {
    for (int x = 0; x < matches.flow.width; ++x) {
      if (residual.flow(x, y) == kUnmatched) continue;
      const Offset seed = seed_pixel({flow.width, flow.height}, x, y);
      const Offset in_warped = end_pixel(seed, residual.flow(x, y));
      const Vector whole = residual.flow(x, y) + flow.clamped(in_warped.x, in_warped.y);
      const Offset end = end_pixel(seed, whole);
      if (!flow.contains(end.x, end.y)) continue;
      if (matches.flow(x, y) != kUnmatched && residual.cost(x, y) - matches.cost(x, y) >= 10) {
        continue;
      }
      matches.flow(x, y) = whole;
      matches.cost(x, y) = residual.cost(x, y);
    }
  }
  return matches;
}

}  // namespace costvol::reference
