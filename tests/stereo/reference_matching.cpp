// From images to checked disparities.
#include <array>
#include <bit>

#include "kernels/stereo/census_cost.h"
#include "tests/stereo/reference.h"

namespace costvol::reference {
namespace {

float sample(const ConstView& image, int x, int y, int channel) {
  if (image.rank() == 2 || image.shape()[2] < 3) channel = 0;
  float value = 0;
  with_element_type(image.dtype(), [&](auto zero) {
    using T = decltype(zero);
    value = static_cast<float>(image.rank() == 2 ? image.at<T>(y, x) : image.at<T>(y, x, channel));
  });
  return value;
}

int blur(int before, int centre, int after) { return ((before + after + 1) / 2 + centre + 1) / 2; }

// What the path in direction (dx, dy) tells each pixel.
Costs messages_along(const Costs& costs, const Grid<Colour>& guide, Penalties penalties, int dx,
                     int dy) {
  const int count = static_cast<int>(costs(0, 0).size());
  Costs messages(costs.width, costs.height, std::vector<int>(count, 0));
  for (int j = 0; j < costs.height; ++j) {
    for (int i = 0; i < costs.width; ++i) {
      const int x = dx < 0 ? costs.width - 1 - i : i;
      const int y = dy < 0 ? costs.height - 1 - j : j;
      if (!costs.contains(x - dx, y - dy)) continue;
      std::vector<int> total = costs(x - dx, y - dy);
      for (int k = 0; k < count; ++k) {
        total[k] = std::min(255, total[k] + messages(x - dx, y - dy)[k]);
      }
      const int floor = *std::ranges::min_element(total);

      const int edge = colour_distance(guide(x, y), guide(x - dx, y - dy));
      const int rise = penalties.rise * 48 / (48 + edge);
      const int fall = penalties.fall * 48 / (48 + edge);
      const int jump = std::max(penalties.jump * 12 / (12 + edge), std::min(penalties.jump, 16));
      for (int k = 0; k < count; ++k) {
        int best = std::min(total[k], floor + jump);
        if (k > 0) best = std::min(best, total[k - 1] + rise);
        if (k + 1 < count) best = std::min(best, total[k + 1] + fall);
        messages(x, y)[k] = best - floor;
      }
    }
  }
  return messages;
}

Costs aggregate(Costs costs, const Grid<Colour>& guide, Penalties penalties, int dx, int dy,
                int divisor) {
  const Costs forward = messages_along(costs, guide, penalties, dx, dy);
  const Costs backward =
      messages_along(costs, guide, {penalties.fall, penalties.rise, penalties.jump}, -dx, -dy);
  for (std::size_t pixel = 0; pixel < costs.values.size(); ++pixel) {
    std::vector<int>& sums = costs.values[pixel];
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const int both = forward.values[pixel][k] + backward.values[pixel][k];
      sums[k] = std::min(255, sums[k] + (both + divisor - 1) / divisor);
    }
  }
  return costs;
}

}  // namespace

Image convert_image(const ConstView& image, float white) {
  const auto level = [&](int x, int y, int channel) {
    const float scaled = sample(image, x, y, channel) * (65280.0F / white);
    return std::isnan(scaled)
               ? 0
               : static_cast<int>(std::nearbyint(std::clamp(scaled, 0.0F, 65280.0F)));
  };
  const auto [width, height] = size_of_image(image);
  return {make_grid<Grey>(width, height,
                          [&](int x, int y) {
                            return (level(x, y, 0) + 2 * level(x, y, 1) + level(x, y, 2) + 2) / 4;
                          }),
          make_grid<Colour>(width, height, [&](int x, int y) {
            const auto byte = [&](int channel) { return (level(x, y, channel) + 128) / 256; };
            return byte(0) + 256 * byte(1) + 65536 * byte(2);
          })};
}

int colour_distance(Colour a, Colour b) {
  return std::max({std::abs(byte_of(a, 0) - byte_of(b, 0)), std::abs(byte_of(a, 1) - byte_of(b, 1)),
                   std::abs(byte_of(a, 2) - byte_of(b, 2))});
}

Features describe(const Grid<Grey>& grey) {
  const auto census = [&](int x, int y) {
    int bits = 0;
    int next_bit = 1;
    for (int dy = -3; dy <= 3; ++dy) {
      for (int dx = -3; dx <= 3; ++dx) {
        const int distance = std::abs(dx) + std::abs(dy);
        if (distance != 1 && distance != 3) continue;
        if (grey.clamped(x + dx, y + dy) < grey(x, y)) bits += next_bit;
        next_bit *= 2;
      }
    }
    return bits;
  };
  const auto gradient = [&](int x, int y) {
    int sobel = 0;
    for (int dy = -1; dy <= 1; ++dy) {
      sobel +=
          (dy == 0 ? 2 : 1) * (grey.clamped(x + 1, y + dy) / 16 - grey.clamped(x - 1, y + dy) / 16);
    }
    return std::clamp(floor_divide(sobel + 2, 4), -127, 127) + 128;
  };
  return {grid_like<Census>(grey, census), grid_like<stereo::Gradient>(grey, gradient)};
}

Costs census_cost(const Features& own, const Features& other, Candidates candidates) {
  const auto raw = [&](int x, int y, int d) {
    const unsigned differing = own.census.clamped(x, y) ^ other.census.clamped(x - d, y);
    return stereo::kCensusBitCost * std::popcount(differing) +
           std::min(stereo::kGradientCostCap,
                    std::abs(own.gradient.clamped(x, y) - other.gradient.clamped(x - d, y)));
  };
  return grid_like<std::vector<int>>(own.census, [&](int x, int y) {
    std::vector<int> costs;
    for (int d = candidates.first; d < candidates.first + candidates.count; ++d) {
      const auto along = [&](int row) {
        return blur(raw(x - 1, row, d), raw(x, row, d), raw(x + 1, row, d));
      };
      const int cost = blur(along(y - 1), along(y), along(y + 1)) / 4;
      costs.push_back(other.census.contains(x - d, y) ? cost
                                                      : std::min(cost, stereo::kOutsideCostCap));
    }
    return costs;
  });
}

Costs aggregate_columns(const Costs& costs, const Grid<Colour>& guide, Penalties penalties) {
  return aggregate(costs, guide, penalties, 0, 1, 4);
}

Costs aggregate_rows(const Costs& costs, const Grid<Colour>& guide, Penalties penalties) {
  return aggregate(costs, guide, penalties, 1, 0, 2);
}

Matches pick_winners(const Costs& sums) {
  const auto best_at = [&](int x, int y) {
    return static_cast<int>(std::ranges::min_element(sums(x, y)) - sums(x, y).begin());
  };
  const auto rivals_at = [&](int x, int y) {
    const int best = best_at(x, y);
    std::array<int, 3> rivals = {255, 255, 255};
    for (int k = 0; k < std::ssize(sums(x, y)); ++k) {
      if (k == best) continue;
      int& rival = k == best - 1 ? rivals[0] : (k == best + 1 ? rivals[1] : rivals[2]);
      rival = std::min(rival, sums(x, y)[k]);
    }
    return stereo::make_rivals(rivals[0], rivals[1], rivals[2]);
  };
  return {grid_like<Winner>(sums,
                            [&](int x, int y) {
                              return stereo::make_winner(sums(x, y)[best_at(x, y)], best_at(x, y));
                            }),
          grid_like<stereo::Rivals>(sums, rivals_at)};
}

Grid<Winner> project_winners(const Grid<Winner>& winners, Candidates candidates) {
  return grid_like<Winner>(winners, [&](int column, int y) {
    Winner best = ~Winner{0};
    for (int x = 0; x < winners.width; ++x) {
      const int k = candidate_of(winners(x, y));
      if (x - (candidates.first + k) != column) continue;
      best = std::min(best, stereo::make_winner(sum_of(winners(x, y)), candidates.count - 1 - k));
    }
    return best;
  });
}

namespace {

int margin_of(const Matches& matches, int x, int y) {
  const std::int64_t other = byte_of(matches.rivals(x, y), 2);
  return other == 0 ? 0 : rounded_quotient(100 * (other - sum_of(matches.winners(x, y))), other);
}

}  // namespace

Grid<int> speckle_weights(const Matches& matches) {
  return grid_like<int>(matches.winners, [&](int x, int y) {
    return std::clamp(margin_of(matches, x, y) - 10, 1, 60);
  });
}

Disparities select_disparity(const Matches& matches, const Grid<Winner>& other_winners,
                             Candidates candidates, int occluder_sign, int uniqueness_percent,
                             int left_right_tolerance) {
  return grid_like<Disparity>(matches.winners, [&](int x, int y) {
    const int k = candidate_of(matches.winners(x, y));
    const int d = candidates.first + k;
    const int best = sum_of(matches.winners(x, y));
    const int other = byte_of(matches.rivals(x, y), 2);
    if (!other_winners.contains(x - d, y)) return kNoDisparity;
    if (100 * best >= (100 - uniqueness_percent) * other) return kNoDisparity;
    const int reply = candidates.last() - candidate_of(other_winners(x - d, y));
    const bool occludes = occluder_sign * (d - reply) > 3 && margin_of(matches, x, y) > 30;
    if (!occludes && left_right_tolerance >= 0 && std::abs(reply - d) > left_right_tolerance) {
      return kNoDisparity;
    }

    const std::int64_t below = byte_of(matches.rivals(x, y), 0);
    const std::int64_t above = byte_of(matches.rivals(x, y), 1);
    const std::int64_t steepness = std::max(below, above) - best;
    if (k == 0 || k == candidates.count - 1 || steepness == 0) return 256 * d;
    return 256 * d + rounded_quotient(256 * (below - above), 2 * steepness);
  });
}

}  // namespace costvol::reference
