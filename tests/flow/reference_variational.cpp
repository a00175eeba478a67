// Variational refinement, in grey levels from 0 to 255.
#include <cmath>
#include <utility>

#include "tests/flow/reference.h"

namespace costvol::reference {
namespace {

// An image that goes on beyond its border.
using Surface = std::function<double(int x, int y)>;

Surface levels_of(const Greys& image) {
  return [&image](int x, int y) { return image.clamped(x, y) / 256.0; };
}

Vector central_gradient(const Surface& surface, int x, int y) {
  return {(surface(x + 1, y) - surface(x - 1, y)) / 2, (surface(x, y + 1) - surface(x, y - 1)) / 2};
}

// The normal equations of a pixel's change.
struct PixelSystem {
  double uu = 0;
  double uv = 0;
  double vv = 0;
  Vector right;

  // For the energy `weight (direction . change - value)^2`.
  void add(double weight, Vector direction, double value) {
    uu += weight * direction.u * direction.u;
    uv += weight * direction.u * direction.v;
    vv += weight * direction.v * direction.v;
    right = right + direction * (weight * value);
  }
  void pull_towards(double weight, Vector change) {
    add(weight, {1, 0}, change.u);
    add(weight, {0, 1}, change.v);
  }
  Vector solve(Vector given) const {
    const double v = (given.v - given.u * uv / uu) / (vv - uv * uv / uu);
    return {(given.u - uv * v) / uu, v};
  }
};

// A change should cancel the error in each component of the gradient.
void add_gradient_constancy(const Surface& first, const Surface& warped, int x, int y,
                            PixelSystem& system) {
  const Vector errors = central_gradient(warped, x, y) - central_gradient(first, x, y);
  const auto change_of = [&](double Vector::*component) {
    const Surface mean = [&](int i, int j) {
      return (central_gradient(first, i, j) + central_gradient(warped, i, j)).*component / 2;
    };
    return central_gradient(mean, x, y);
  };
  const Vector of_x = change_of(&Vector::u);
  const Vector of_y = change_of(&Vector::v);
  const double texture_x = std::hypot(of_x.u, of_x.v, 1.0);
  const double texture_y = std::hypot(of_y.u, of_y.v, 1.0);
  // Dividing a square by the error's size makes it count by its size.
  const double weight = 0.7 / std::hypot(errors.u / texture_x, errors.v / texture_y, 0.01);
  system.add(weight, of_x * (1 / texture_x), -errors.u / texture_x);
  system.add(weight, of_y * (1 / texture_y), -errors.v / texture_y);
}

}  // namespace

Grid<float> weigh_links(const Greys& blurred, const Field& flow, double least_slope) {
  return grid_like<float>(blurred, [&](int x, int y) {
    const Vector edge = central_gradient(levels_of(blurred), x, y);
    const Vector by_x = flow.clamped(x + 1, y) - flow(x, y);
    const Vector by_y = flow.clamped(x, y + 1) - flow(x, y);
    return std::pow(30 / (30 + std::hypot(edge.u, edge.v)), 2) /
           std::hypot(std::hypot(by_x.u, by_x.v), std::hypot(by_y.u, by_y.v), least_slope);
  });
}

Equations linearise(const Greys& first, const Greys& warped, const Field& flow,
                    const Grid<float>& links) {
  const Grid<PixelSystem> systems = grid_like<PixelSystem>(flow, [&](int x, int y) {
    PixelSystem system;
    system.pull_towards(0.01, {});
    const Offset end = end_pixel({x, y}, flow(x, y));
    if (flow.contains(end.x, end.y)) {
      add_gradient_constancy(levels_of(first), levels_of(warped), x, y, system);
    }
    for (const auto& [by, link] : {std::pair{Offset{1, 0}, links(x, y)},
                                   {{0, 1}, links(x, y)},
                                   {{-1, 0}, links.clamped(x - 1, y)},
                                   {{0, -1}, links.clamped(x, y - 1)}}) {
      system.pull_towards(link, flow.clamped(x + by.x, y + by.y) - flow(x, y));
    }
    return system;
  });
  const auto each = [&](const auto& value_of) {
    return grid_like<float>(systems, [&](int x, int y) { return value_of(systems(x, y)); });
  };
  constexpr Vector kAlongU{1, 0};
  constexpr Vector kAlongV{0, 1};
  return {links,
          each([&](const PixelSystem& system) { return system.solve(system.right).u; }),
          each([&](const PixelSystem& system) { return system.solve(system.right).v; }),
          each([&](const PixelSystem& system) { return system.solve(kAlongU).u; }),
          each([&](const PixelSystem& system) { return system.solve(kAlongV).u; }),
          each([&](const PixelSystem& system) { return system.solve(kAlongV).v; })};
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
