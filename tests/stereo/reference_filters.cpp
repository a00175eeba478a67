// From checked disparities to the caller's maps.
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "kernels/stereo/median.h"
#include "kernels/stereo/publish.h"
#include "kernels/stereo/refine.h"
#include "tests/stereo/reference.h"

namespace costvol::reference {
namespace {

bool has_value(const Disparities& disparity, int x, int y) {
  return disparity.contains(x, y) && disparity(x, y) != kNoDisparity;
}

struct Point {
  int x;
  int y;
  int z;
};

struct Plane {
  int a;
  int b;
  int c;

  /// The inliers, with z as their height above the plane.
  std::vector<Point> inliers(const Disparities& samples) const {
    std::vector<Point> points;
    for (int y = 0; y < 8; ++y) {
      for (int x = 0; x < 8; ++x) {
        const int z = samples(x, y) - (a * x + b * y + c);
        if (has_value(samples, x, y) && std::abs(z) <= 256) points.push_back({x, y, z});
      }
    }
    return points;
  }
};

std::optional<Plane> best_guess(const Disparities& samples) {
  std::optional<Plane> best;
  for (int y = 0; y < 8; ++y) {
    for (int x = y % 2; x < 8; x += 2) {
      if (!has_value(samples, x, y)) continue;
      const auto slope = [&](int dx, int dy) {
        const int value = (samples(x + dx, y + dy) - samples(x, y)) / (dx + dy);
        return has_value(samples, x + dx, y + dy) && std::abs(value) <= stereo::kMaxPlaneSlope
                   ? value
                   : 0;
      };
      const int a = slope(x % 4 < 2 ? 2 : -2, 0);
      const int b = slope(0, y % 4 < 2 ? 2 : -2);
      const Plane plane{a, b, samples(x, y) - a * x - b * y};
      if (!best || plane.inliers(samples).size() > best->inliers(samples).size()) best = plane;
    }
  }
  return best;
}

Plane least_squares(const std::vector<Point>& points) {
  const auto sum = [&](int Point::*u) {
    std::int64_t total = 0;
    for (const Point& point : points) total += point.*u;
    return total;
  };
  const auto covariance = [&](int Point::*u, int Point::*v) {
    std::int64_t total = 0;
    for (const Point& point : points) total += std::int64_t{point.*u} * (point.*v);
    return std::ssize(points) * total - sum(u) * sum(v);
  };
  const auto x = &Point::x;
  const auto y = &Point::y;
  const auto z = &Point::z;
  const std::int64_t determinant =
      covariance(x, x) * covariance(y, y) - covariance(x, y) * covariance(x, y);
  const std::int64_t a =
      (covariance(x, z) * covariance(y, y) - covariance(y, z) * covariance(x, y)) / determinant;
  const std::int64_t b =
      (covariance(y, z) * covariance(x, x) - covariance(x, z) * covariance(x, y)) / determinant;
  const std::int64_t c = (sum(z) - a * sum(x) - b * sum(y)) / std::ssize(points);
  return {static_cast<int>(a), static_cast<int>(b), static_cast<int>(c)};
}

stereo::Slopes fit_tile(const Disparities& disparity, int left, int top) {
  const Disparities samples = make_grid<Disparity>(8, 8, [&](int i, int j) {
    const int x = left - 6 + 4 * i;
    const int y = top - 6 + 4 * j;
    return has_value(disparity, x, y) ? disparity(x, y) : kNoDisparity;
  });
  std::optional<Plane> plane = best_guess(samples);
  if (!plane) return 0;
  for (int round = 0; round < stereo::kPolishRounds; ++round) {
    const std::vector<Point> inliers = plane->inliers(samples);
    if (std::ssize(inliers) < stereo::kLeastInliers) return 0;
    const Plane change = least_squares(inliers);
    plane = {plane->a + change.a, plane->b + change.b, plane->c + change.c};
  }
  return plane->b / 4 * 65536 + static_cast<std::uint16_t>(plane->a / 4);
}

Disparities smooth_along(const Disparities& disparity, int dx, int dy) {
  return grid_like<Disparity>(disparity, [&](int x, int y) {
    if (!has_value(disparity, x, y)) return kNoDisparity;
    const auto offset = [&](int i) { return disparity(x + i * dx, y + i * dy) - disparity(x, y); };
    const auto is_near = [&](int i) {
      return has_value(disparity, x + i * dx, y + i * dy) && std::abs(offset(i)) <= 512;
    };
    int sum = 0;
    int count = 0;
    for (int i = -3; i <= 3; ++i) {
      if (!is_near(i) || !is_near(-i)) continue;
      sum += offset(i);
      ++count;
    }
    return disparity(x, y) + rounded_quotient(sum, count);
  });
}

Grid<float> fill_along(const Grid<float>& map, int dx, int dy) {
  return grid_like<float>(map, [&](int x, int y) {
    const auto nearest = [&](int direction) {
      for (int i = 0; map.contains(x + i * dx, y + i * dy); i += direction) {
        if (!std::isnan(map(x + i * dx, y + i * dy))) return map(x + i * dx, y + i * dy);
      }
      return map(x, y);
    };
    return std::fmin(nearest(-1), nearest(1));
  });
}

}  // namespace

Disparities remove_speckles(Disparities disparity, const Grid<int>& weights, int least_weight,
                            Disparity largest_step) {
  Grid<char> seen(disparity.width, disparity.height);
  for (int start = 0; start < std::ssize(seen.values); ++start) {
    if (std::exchange(seen.values[start], 1) != 0) continue;
    std::vector<std::pair<int, int>> patch = {{start % seen.width, start / seen.width}};
    for (std::size_t next = 0; next < patch.size(); ++next) {
      const auto [x, y] = patch[next];
      for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
        if (!has_value(disparity, u, v) ||
            std::abs(disparity(u, v) - disparity(x, y)) > largest_step)
          continue;
        if (std::exchange(seen(u, v), 1) == 0) patch.emplace_back(u, v);
      }
    }
    int weight = 0;
    for (const auto& [x, y] : patch) weight += weights(x, y);
    if (weight >= least_weight) continue;
    for (const auto& [x, y] : patch) disparity(x, y) = kNoDisparity;
  }
  return disparity;
}

Disparities extend_to_border(const Disparities& disparity) {
  return grid_like<Disparity>(disparity, [&](int x, int y) {
    std::vector<int> known;
    for (int i = 0; i < disparity.width; ++i) {
      if (has_value(disparity, i, y)) known.push_back(i);
    }
    if (known.empty() || (x >= known.front() && x <= known.back())) return disparity(x, y);
    const int source = x < known.front() ? known.front() : known.back();
    const auto from_border = [&](int column) {
      const int match = column - floor_divide(disparity(source, y) + 128, 256);
      return x < source ? match : disparity.width - 1 - match;
    };
    const int from_own_border = x < source ? source : disparity.width - 1 - source;
    return std::min(from_border(source), from_own_border) <= 4 && from_border(x) >= 0
               ? disparity(source, y)
               : kNoDisparity;
  });
}

Disparities expand_rows(const Disparities& even_rows, const Grid<Colour>& guide) {
  return grid_like<Disparity>(guide, [&](int x, int y) {
    const Disparity above = even_rows(x, y / 2);
    if (y % 2 == 0 || y == guide.height - 1) return above;
    const Disparity below = even_rows(x, y / 2 + 1);
    if (std::abs(above - below) <= 512) return floor_divide(above + below, 2);
    return colour_distance(guide(x, y), guide(x, y - 1)) <=
                   colour_distance(guide(x, y), guide(x, y + 1))
               ? above
               : below;
  });
}

Disparities refine_subpixel(const Disparities& disparity, const Grid<stereo::Gradient>& own,
                            const Grid<stereo::Gradient>& other, Candidates candidates) {
  using Residual = std::pair<std::int64_t, std::int64_t>;
  const auto residual = [&](int x, int y) -> Residual {
    if (!has_value(disparity, x, y) || !own.contains(x - 1, y) || !own.contains(x + 1, y)) {
      return {};
    }
    const int i = floor_divide(256 * x - disparity(x, y), 256);
    const int fraction = 256 * (x - i) - disparity(x, y);
    if (!other.contains(i - 1, y) || !other.contains(i + 2, y)) return {};
    const auto mix = [&](int a, int b) {
      return floor_divide(a * (256 - fraction) + b * fraction + 128, 256);
    };
    return {mix(other(i, y), other(i + 1, y)) - own(x, y),
            mix(other(i + 1, y) - other(i - 1, y), other(i + 2, y) - other(i, y)) + own(x + 1, y) -
                own(x - 1, y)};
  };
  return grid_like<Disparity>(disparity, [&](int x, int y) {
    if (!has_value(disparity, x, y)) return kNoDisparity;
    std::int64_t pull = 0;
    std::int64_t stiffness = stereo::kRefineDamping;
    for (int dy = -2; dy <= 2; ++dy) {
      for (int dx = -2; dx <= 2; ++dx) {
        const auto [error, rate] = residual(x + dx, y + dy);
        pull += 4 * error * rate;
        stiffness += rate * rate + stereo::kRefineMisfitWeight * error * error;
      }
    }
    const int step = std::clamp(rounded_quotient(256 * pull, stiffness), -128, 128);
    return std::clamp(disparity(x, y) + step, 256 * candidates.first, 256 * candidates.last());
  });
}

Grid<stereo::Slopes> fit_planes(const Disparities& disparity) {
  const auto tiles =
      make_grid<stereo::Slopes>((disparity.width + 15) / 16, (disparity.height + 15) / 16,
                                [&](int x, int y) { return fit_tile(disparity, 16 * x, 16 * y); });
  return grid_like<stereo::Slopes>(disparity, [&](int x, int y) { return tiles(x / 16, y / 16); });
}

Disparities weighted_median(const Disparities& disparity, const Grid<Colour>& guide,
                            const Grid<stereo::Slopes>& slopes, const Grid<Winner>& other_winners,
                            Candidates candidates, int sign) {
  return grid_like<Disparity>(disparity, [&](int x, int y) {
    std::map<int, int> weight_of_vote;
    int possible = 0;
    int cast = 0;
    for (int dy = -9; dy <= 9; dy += 3) {
      for (int dx = -9; dx <= 9; dx += 3) {
        if (std::hypot(dx, dy) > 10.5 || !disparity.contains(x + dx, y + dy)) continue;
        const int likeness =
            std::max(0, stereo::kColourReach - colour_distance(guide(x, y), guide(x + dx, y + dy)));
        const int weight = likeness * likeness + stereo::kLeastWeight;
        possible += weight;
        if (!has_value(disparity, x + dx, y + dy)) continue;
        const stereo::Slopes slope = slopes(x + dx, y + dy);
        const int extended =
            disparity(x + dx, y + dy) - dx * static_cast<std::int16_t>(slope) - dy * (slope >> 16);
        weight_of_vote[16 * floor_divide(extended + 8, 16)] += weight;
        cast += weight;
      }
    }
    if (!has_value(disparity, x, y) && stereo::kHoleSupport * cast <= possible) {
      return kNoDisparity;
    }

    auto vote = weight_of_vote.begin();
    for (int so_far = vote->second; 2 * so_far < cast; so_far += vote->second) ++vote;
    const Disparity median =
        std::clamp(vote->first, 256 * candidates.first, 256 * candidates.last());
    if (has_value(disparity, x, y)) return median;
    const int d = floor_divide(median + 128, 256);
    if (!other_winners.contains(x - d, y)) return kNoDisparity;
    const int seen = candidates.last() - candidate_of(other_winners(x - d, y));
    return sign * seen > sign * d + stereo::kOcclusionMargin ? kNoDisparity : median;
  });
}

Disparities smooth(const Disparities& disparity) {
  return smooth_along(smooth_along(disparity, 1, 0), 0, 1);
}

Grid<float> to_pixels(const Disparities& disparity, int sign) {
  return grid_like<float>(disparity, [&](int x, int y) {
    return has_value(disparity, x, y) ? sign * disparity(x, y) / 256.0
                                      : std::numeric_limits<double>::quiet_NaN();
  });
}

Grid<float> confidence(const Disparities& disparity, const Matches& matches, Candidates candidates,
                       int row_step) {
  return grid_like<float>(disparity, [&](int x, int y) {
    if (disparity(x, y) == kNoDisparity) return 0.0F;
    double highest = 0;
    for (int row = 0; row < matches.winners.height; ++row) {
      const Winner winner = matches.winners(x, row);
      const double moved = disparity(x, y) / 256.0 - (candidates.first + candidate_of(winner));
      if (std::abs(row * row_step - y) >= row_step || std::abs(moved) > 1.5) continue;
      const double best = sum_of(winner);
      const auto rival = [&](int index) { return byte_of(matches.rivals(x, row), index); };
      const int reach = std::max(candidate_of(winner), candidates.count - 1 - candidate_of(winner));
      if (reach == 0) continue;
      const double lead = (reach == 1 ? std::min(rival(0), rival(1)) : rival(2)) - best;
      highest = std::max(highest, lead * lead / (lead * lead + 4 * best * best + 256));
    }
    return stereo::score_table().chance_of(static_cast<float>(highest));
  });
}

Grid<float> fill_holes(const Grid<float>& map) { return fill_along(fill_along(map, 1, 0), 0, 1); }

}  // namespace costvol::reference
