// From the matches' models to a flow for each pixel.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "tests/flow/reference.h"

namespace costvol::reference {
namespace {

int channel_of(Colour colour, int channel) { return static_cast<int>(colour >> 8 * channel & 255); }

int largest_channel_gap(Colour a, Colour b) {
  int gap = 0;
  for (int c = 0; c < 3; ++c) gap = std::max(gap, std::abs(channel_of(a, c) - channel_of(b, c)));
  return gap;
}

// The first of the cheapest rivals, if it matches clearly better than `first` at a cell.
Affine choose_model(const FeaturePair& pair, int x, int y, const Affine& first,
                    const std::vector<Affine>& rivals) {
  const auto cost_of = [&](const Affine& model) {
    const Offset seed = seed_pixel(pair.image(), x, y);
    return pair.cost(seed, end_pixel(seed, model.at_centre));
  };
  if (rivals.empty() || cost_of(first) == flow::kOutsideCost) return first;
  const Affine& best = *std::ranges::min_element(rivals, {}, cost_of);
  return cost_of(best) + 5 <= 0.75 * cost_of(first) ? best : first;
}

}  // namespace

Vector Model::flow_at(Vector p) const {
  const double depth_ratio = std::max(1 + tilt.dot(p), 0.3);
  const Vector end = (p + affine.by_x * p.u + affine.by_y * p.v) * (1 / depth_ratio);
  return affine.at_centre + end - p;
}

Grid<Colour> average_colours(const Grid<Colour>& image) {
  const auto [width, height] = flow::cells_of({image.width, image.height});
  return make_grid<Colour>(width, height, [&](int x, int y) {
    int mean = 0;
    for (int c = 0; c < 3; ++c) {
      int sum = 0;
      for (int dy = 0; dy < 4; ++dy) {
        for (int dx = 0; dx < 4; ++dx) sum += channel_of(image.clamped(4 * x + dx, 4 * y + dy), c);
      }
      mean += sum / 16 << 8 * c;
    }
    return mean;
  });
}

Grid<flow::Route> spread(const Grid<Colour>& colours, const Grid<std::int32_t>& lengths,
                         int stride) {
  using flow::Route;
  Grid<Route> routes = grid_like<Route>(
      lengths, [&](int x, int y) { return (Route{lengths(x, y)} << 32) + y * stride + x; });
  for (int round = 0; round < 2; ++round) {
    for (const Offset way : {Offset{1, 0}, Offset{0, 1}}) {
      // The best of every straight walk along the line.
      routes = grid_like<Route>(routes, [&](int x, int y) {
        Route best = routes(x, y);
        for (const int sign : {-1, 1}) {
          Route walked = 0;
          for (Offset at{x, y}; routes.contains(at.x + sign * way.x, at.y + sign * way.y);) {
            const Offset last = std::exchange(at, {at.x + sign * way.x, at.y + sign * way.y});
            walked += 8 + 3 * largest_channel_gap(colours(at.x, at.y), colours(last.x, last.y));
            best = std::min(best, routes(at.x, at.y) + (walked << 32));
          }
        }
        return best;
      });
    }
  }
  return routes;
}

Grid<Affine> assign_models(const FeaturePair& pair, const Grid<Model>& models,
                           const Grid<Offset>& sources) {
  return grid_like<Affine>(models, [&](int x, int y) {
    const Offset source = sources(x, y);
    const auto flow_at = [&](int dx, int dy) {
      return models(source.x, source.y)
          .flow_at({4.0 * (x - source.x) + dx, 4.0 * (y - source.y) + dy});
    };
    const Vector here = flow_at(0, 0);
    std::vector<Affine> own;
    if (models(x, y).length != flow::kEndlessLength) own.push_back(models(x, y).affine);
    return choose_model(pair, x, y, {here, flow_at(1, 0) - here, flow_at(0, 1) - here}, own);
  });
}

Grid<Affine> exchange_models(const FeaturePair& pair, const Grid<Affine>& models) {
  return grid_like<Affine>(models, [&](int x, int y) {
    std::vector<Affine> rivals;
    for (const Offset by : {Offset{1, 0}, {0, 1}, {-1, 0}, {0, -1}}) {
      if (!models.contains(x + by.x, y + by.y)) continue;
      const Affine& model = models(x + by.x, y + by.y);
      rivals.push_back(
          {Model{model, {}}.flow_at({-4.0 * by.x, -4.0 * by.y}), model.by_x, model.by_y});
    }
    return choose_model(pair, x, y, models(x, y), rivals);
  });
}

Field densify(const Grid<Colour>& image, const Grid<Colour>& cell_colours,
              const Grid<Affine>& models) {
  // The nearest centres at or before a pixel, and after it.
  const auto cells_around = [](int pixel, int count) {
    const auto before = static_cast<int>(std::floor((pixel - 2) / 4.0));
    return std::vector{std::clamp(before, 0, count - 1), std::clamp(before + 1, 0, count - 1)};
  };
  return grid_like<Vector>(image, [&](int x, int y) {
    double nearest = std::numeric_limits<double>::infinity();
    Vector flow;
    for (const int row : cells_around(y, models.height)) {
      for (const int column : cells_around(x, models.width)) {
        const Vector p{x - (4.0 * column + 2), y - (4.0 * row + 2)};
        const double distance = largest_channel_gap(image(x, y), cell_colours(column, row)) +
                                3 * (std::abs(p.u) + std::abs(p.v));
        if (distance >= nearest) continue;
        nearest = distance;
        flow = Model{models(column, row), {}}.flow_at(p);
      }
    }
    return flow;
  });
}

}  // namespace costvol::reference
