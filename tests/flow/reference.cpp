#include "tests/flow/reference.h"

#include <bit>
#include <tuple>
#include <utility>

namespace costvol::reference {

using flow::kFeatureMargin;

Greys blur(const Greys& image) {
  return grid_like<Grey>(image, [&](int x, int y) {
    int sum = 8;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx)
        sum += (2 - dx * dx) * (2 - dy * dy) * image.clamped(x + dx, y + dy);
    }
    return sum / 16;
  });
}

Greys halve(const Greys& image) {
  return make_grid<Grey>((image.width + 1) / 2, (image.height + 1) / 2, [&](int x, int y) {
    int sum = 2;
    for (int i = 0; i < 4; ++i) sum += image.clamped(2 * x + i % 2, 2 * y + i / 2);
    return sum / 4;
  });
}

FlowFeatures census_features(const Greys& blurred) {
  const auto [width, height] = flow::features_size({blurred.width, blurred.height});
  return make_grid<flow::Feature>(width, height, [&](int x, int y) {
    const auto grey = [&](Offset by) {
      return blurred.clamped(x - kFeatureMargin + by.x, y - kFeatureMargin + by.y);
    };
    int census = 0;
    for (int bit = 0; bit < kCensusBits; ++bit) {
      if (grey(census_neighbour(bit)) < grey({0, 0})) census |= 1 << bit;
    }
    return census;
  });
}

double sample_bilinear(const Greys& image, double x, double y) {
  const auto left = static_cast<int>(std::floor(x));
  const auto top = static_cast<int>(std::floor(y));
  const auto along = [&](int row) {
    return std::lerp(image.clamped(left, row), image.clamped(left + 1, row), x - left);
  };
  return std::lerp(along(top), along(top + 1), y - top);
}

Size FeaturePair::image() const {
  return {own.width - 2 * kFeatureMargin, own.height - 2 * kFeatureMargin};
}

int FeaturePair::cost(int cell_x, int cell_y, int u, int v) const {
  const int x = std::min(4 * cell_x + 2, image().width - 1);
  const int y = std::min(4 * cell_y + 2, image().height - 1);
  if (!image().contains(x + u, y + v)) return flow::kOutsideCost;
  int bits = 0;
  int distances = 0;
  int squares = 0;
  for (const int dy : {-3, -1, 1, 3}) {
    for (const int dx : {-3, -1, 1, 3}) {
      const unsigned a = own(kFeatureMargin + x + dx, kFeatureMargin + y + dy);
      const unsigned b = other(kFeatureMargin + x + u + dx, kFeatureMargin + y + v + dy);
      bits += std::popcount(a ^ b);
      for (const int shift : {0, 8}) {
        const int gap = static_cast<int>(a >> shift & 255) - static_cast<int>(b >> shift & 255);
        distances += std::abs(gap);
        squares += gap * gap;
      }
    }
  }
  if (kind == MatchingCost::census) return bits;
  return static_cast<int>(std::ceil(
      kind == MatchingCost::subtract ? distances / 24.0 : std::floor(std::sqrt(squares)) * 3 / 16));
}

Grid<Seed> search(const FeaturePair& pair, const flow::SearchWindow& window) {
  const auto [width, height] = flow::cells_of(pair.image());
  const auto rank = [](const Seed& seed) {
    return std::tuple(seed.cost, std::abs(seed.u) + std::abs(seed.v), seed.v, seed.u);
  };
  return make_grid<Seed>(width, height, [&](int x, int y) {
    Seed best{0, 0, flow::kOutsideCost};
    for (int v = -window.radius; v <= window.radius; v += window.step) {
      for (int u = -window.radius; u <= window.radius; u += window.step) {
        const Seed seed{u, v, pair.cost(x, y, u, v)};
        if (rank(seed) < rank(best)) best = seed;
      }
    }
    const Seed found = best;
    for (int i = 0; i < 9 && window.step > 1; ++i) {
      const int u = found.u + i % 3 - 1;
      const int v = found.v + i / 3 - 1;
      if (pair.cost(x, y, u, v) < best.cost) best = {u, v, pair.cost(x, y, u, v)};
    }
    return best;
  });
}

Grid<Seed> improve(const FeaturePair& pair, const Grid<Seed>& seeds, Offset far_seed,
                   int smoothness) {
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
    if (centre.cost == flow::kOutsideCost) return best;
    for (const Offset by : kAround) consider(centre.u + by.x, centre.v + by.y);
    return best;
  });
}

Grid<flow::Route> spread(const Grid<Colour>& colours, const Grid<std::int32_t>& lengths,
                         int stride) {
  using flow::Route;
  Grid<Route> routes = grid_like<Route>(
      lengths, [&](int x, int y) { return (Route{lengths(x, y)} << 32) + y * stride + x; });
  for (int round = 0; round < flow::SpreadModels::kRounds; ++round) {
    for (const Offset way : {Offset{1, 0}, Offset{0, 1}}) {
      // The best of every straight walk along the line.
      routes = grid_like<Route>(routes, [&](int x, int y) {
        Route best = routes(x, y);
        for (const int sign : {-1, 1}) {
          Route walked = 0;
          for (Offset at{x, y}; routes.contains(at.x + sign * way.x, at.y + sign * way.y);) {
            const Offset last = std::exchange(at, {at.x + sign * way.x, at.y + sign * way.y});
            walked += flow::step_length(colours(at.x, at.y), colours(last.x, last.y));
            best = std::min(best, routes(at.x, at.y) + (walked << 32));
          }
        }
        return best;
      });
    }
  }
  return routes;
}

flow::Vector2<Grid<double>> relax(const Equations& equations, int sweeps) {
  const Grid<float>& links = equations.links;
  Grid<double> u(links.width, links.height);
  Grid<double> v = u;
  for (int half_sweep = 0; half_sweep < 2 * sweeps; ++half_sweep) {
    for (int y = 0; y < links.height; ++y) {
      for (int x = (y + half_sweep) % 2; x < links.width; x += 2) {
        const auto pull = [&](const Grid<double>& change) {
          return links(x, y) * (change.clamped(x + 1, y) + change.clamped(x, y + 1)) +
                 links.clamped(x - 1, y) * change.clamped(x - 1, y) +
                 links.clamped(x, y - 1) * change.clamped(x, y - 1);
        };
        const double pull_u = pull(u);
        const double pull_v = pull(v);
        u(x, y) = std::lerp(
            u(x, y),
            equations.alone_u(x, y) + equations.uu(x, y) * pull_u + equations.uv(x, y) * pull_v,
            1.85);
        v(x, y) = std::lerp(
            v(x, y),
            equations.alone_v(x, y) + equations.uv(x, y) * pull_u + equations.vv(x, y) * pull_v,
            1.85);
      }
    }
  }
  return {u, v};
}

}  // namespace costvol::reference
