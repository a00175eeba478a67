#include <bit>
#include <cmath>

#include "tests/network/reference.h"

namespace costvol::reference {
namespace {

// `steps` for each doubling of 1 + value / unit, in straight lines between the doublings.
int logarithm(int value, int unit, int steps) {
  int exponent = 0;
  const double fraction =
      std::frexp(static_cast<float>(value + unit) / static_cast<float>(unit), &exponent);
  return static_cast<int>(steps * (exponent - 2 + 2 * fraction));
}
// Its inverse, for a power of 2.
float power(int code, int steps) {
  const int rest = code & (steps - 1);
  return std::ldexp(1 + static_cast<float>(rest) / static_cast<float>(steps),
                    (code - rest) / steps);
}

int displacement_code(int value) {
  return 64 + (value < 0 ? -1 : 1) * std::min(logarithm(std::abs(value), 64, 8), 63);
}
int contrast_code(int value) { return logarithm(value, 2, 16); }
int colour_code(Colour a, Colour b) { return contrast_code(colour_distance(a, b)); }
int site(int cell, int shift) { return (cell << shift) + (1 << shift) / 2; }
int whole(int value) { return (value + 128) >> 8; }
int length(Displacement a, Displacement b = {}) {
  return std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]);
}

template <class T>
Grid<T> at_sites(const Grid<T>& full, int shift) {
  const Size cells = network::cells_of({full.width, full.height}, shift);
  return make_grid<T>(cells.width, cells.height,
                      [&](int x, int y) { return full.clamped(site(x, shift), site(y, shift)); });
}

// Along x, and along y.
using Slopes = std::array<Displacement, 2>;

Grid<Slopes> find_slopes(const Grid<Guess>& field) {
  const auto median = [](const auto& value_at) {
    std::array values{value_at(-2), value_at(0), value_at(2)};
    std::ranges::sort(values);
    return values[1];
  };
  return grid_like<Slopes>(field, [&](int x, int y) {
    Slopes slopes{};
    for (const int axis : {0, 1}) {
      for (const int c : {0, 1}) {
        const int step = median([&](int aside) {
          const auto value = [&](int along) {
            return (axis == 0 ? field.clamped(x + along, y + aside)
                              : field.clamped(x + aside, y + along))
                .value[c];
          };
          return median([&](int along) { return value(along + 1) - value(along - 1); });
        });
        slopes[axis][c] = std::clamp(step >> 1, -2048, 2048);
      }
    }
    return slopes;
  });
}

// Left, right, up, down, and between each pair.
std::array<Guess, 6> reach(const Grid<Guess>& field, const Grid<Slopes>& slopes, int x, int y) {
  std::array<Guess, 6> found;
  for (const int axis : {0, 1}) {
    std::array<int, 2> distances{};
    std::array<Guess, 2> ends;
    for (const int end : {0, 1}) {
      const auto place = [&](int distance) {
        const int move = (2 * end - 1) * distance;
        return Offset{std::clamp(x + (1 - axis) * move, 0, field.width - 1),
                      std::clamp(y + axis * move, 0, field.height - 1)};
      };
      for (const int distance : {64, 48, 32, 24, 16, 12, 8, 6, 4, 3, 2}) {
        if (field(place(distance).x, place(distance).y).trust >= 72) distances[end] = distance;
      }
      const Offset at = place(distances[end]);
      ends[end] = field(at.x, at.y);
      ends[end].trust = distances[end] > 0 ? 127 - logarithm(distances[end], 1, 16) : 0;
      found[2 * axis + end] = ends[end];
      for (const int c : {0, 1})
        found[2 * axis + end].value[c] += slopes(at.x, at.y)[axis][c] * (x - at.x + y - at.y);
    }
    Guess& between = found[4 + axis] = ends[distances[0] < distances[1] ? 0 : 1];
    if (distances[0] == 0 || distances[1] == 0) {
      between = {field(x, y).value, between.colour, 0};
      continue;
    }
    const float share =
        static_cast<float>(distances[0]) / static_cast<float>(distances[0] + distances[1]);
    for (const int c : {0, 1}) {
      between.value[c] =
          ends[0].value[c] + static_cast<int>(std::rint(
                                 share * static_cast<float>(ends[1].value[c] - ends[0].value[c])));
    }
  }
  return found;
}

struct Stage {
  const RefinerClues& clues;
  bool is_flow;
  int shift;
  const Grid<Guess>& current;
  const Grid<Slopes>& slopes;
  int current_shift = std::min(shift + 1, 2);
  Grid<Guess> first = at_sites(clues.first, shift);
  Grid<Guess> second = at_sites(clues.second, shift);

  Guess carried(int x, int y, int dx, int dy) const {
    const int i = std::clamp((x >> (current_shift - shift)) + dx, 0, current.width - 1);
    const int j = std::clamp((y >> (current_shift - shift)) + dy, 0, current.height - 1);
    const Slopes& slope = slopes(i >> (2 - current_shift), j >> (2 - current_shift));
    Guess guess = current(i, j);
    for (const int c : {0, 1}) {
      guess.value[c] += (slope[0][c] * (site(x, shift) - site(i, current_shift)) +
                         slope[1][c] * (site(y, shift) - site(j, current_shift))) >>
                        2;
    }
    return guess;
  }

  std::vector<Guess> candidates(int x, int y) const {
    std::vector<Guess> all{carried(x, y, 0, 0), first(x, y), second(x, y),
                           second.clamped(x + 1, y)};
    const auto add_around = [&](int d) {
      all.insert(all.end(), {carried(x, y, -d, 0), carried(x, y, d, 0), carried(x, y, 0, -d),
                             carried(x, y, 0, d)});
    };
    add_around(1);
    if (shift > 0) add_around(3);
    if (shift < 2) return all;
    for (const Offset nudge : {Offset{-1, 0},
                               {1, 0},
                               is_flow ? Offset{0, -1} : Offset{-3, 0},
                               is_flow ? Offset{0, 1} : Offset{3, 0}}) {
      all.push_back({{all[0].value[0] + 256 * nudge.x, all[0].value[1] + 256 * nudge.y},
                     all[0].colour,
                     all[0].trust});
    }
    add_around(9);
    for (const Guess& guess : reach(current, slopes, x, y)) all.push_back(guess);
    return all;
  }

  std::array<int, 4> match(Offset at, Displacement value) const {
    const Offset end{at.x + whole(value[0]), at.y + whole(value[1])};
    if (!clues.own.contains(end.x, end.y)) return {64, 64, 64, 127};
    const std::vector<Offset> places[] = {
        {{0, 0}}, {{0, 0}, {-1, -1}}, {{0, 0}, {-2, 0}, {0, -2}, {-2, -2}}};
    int fine = 0;
    int wide = 0;
    for (const auto [dx, dy] : places[shift]) {
      const Look& ours = clues.own.clamped(at.x + dx, at.y + dy);
      const Look& theirs = clues.other.clamped(end.x + dx, end.y + dy);
      fine += std::popcount(static_cast<unsigned>(ours.census ^ theirs.census));
      wide += std::popcount(static_cast<unsigned>(ours.wide_census ^ theirs.wide_census));
    }
    const Displacement back = clues.way_back(end.x, end.y);
    const Displacement miss{value[0] + back[0], value[1] + back[1]};
    return {7 * fine >> shift, 7 * wide >> shift,
            displacement_code(is_flow ? length(miss) : miss[0]),
            colour_code(clues.own(at.x, at.y).colour, clues.other(end.x, end.y).colour)};
  }

  std::vector<int> features(int x, int y) const {
    const Offset at{std::min(site(x, shift), clues.own.width - 1),
                    std::min(site(y, shift), clues.own.height - 1)};
    const Look& own = clues.own(at.x, at.y);
    const std::vector<Guess> all = candidates(x, y);
    const Displacement now = all[0].value;
    const auto edge = [&](int dx, int dy) {
      return colour_code(
          own.colour, clues.own.clamped(at.x + dx * (1 << shift), at.y + dy * (1 << shift)).colour);
    };
    const auto slope = [&](int axis, int c) {
      return displacement_code(4 * slopes(x >> (2 - shift), y >> (2 - shift))[axis][c]);
    };
    const auto fraction = [](int value) { return (value + 128 - 256 * whole(value)) / 2; };
    std::vector<int> result{edge(-1, 0),
                            edge(1, 0),
                            edge(0, -1),
                            edge(0, 1),
                            slope(0, 0),
                            slope(1, 0),
                            slope(0, 1),
                            slope(1, 1),
                            x % 2 * 64,
                            y % 2 * 64,
                            fraction(now[0]),
                            fraction(now[1]),
                            colour_distance(own.colour, 0) / 2,
                            contrast_code(4 * std::abs(own.gradient)),
                            is_flow ? std::min(logarithm(length(now), 256, 8), 127) : 0,
                            contrast_code(std::clamp(at.x + whole(now[0]), 0, 255))};
    for (const auto& [value, colour, trust] : all) {
      for (const int code : match(at, value)) result.push_back(code);
      const int end = at.x + whole(value[0]);
      int last = displacement_code(value[1] - now[1]);
      if (!is_flow)
        last = clues.own.contains(end, 0)
                   ? contrast_code(std::abs(own.gradient - clues.other(end, at.y).gradient))
                   : 0;
      result.insert(result.end(), {displacement_code(value[0] - now[0]),
                                   colour_code(own.colour, colour), trust, last});
    }
    return result;
  }

  Guess choose(int x, int y, const std::vector<int>& head) const {
    const std::vector<Guess> all = candidates(x, y);
    const int count = static_cast<int>(all.size());
    const auto weight_near = [&](int centre, int i) {
      return length(all[centre].value, all[i].value) < 512 ? power(head[i], 4) : 0;
    };
    int best = 0;
    float heaviest = 0;
    for (int centre = 0; centre < count; ++centre) {
      float cluster = weight_near(centre, centre);
      for (int i = 0; i < count; ++i) cluster += i == centre ? 0 : weight_near(centre, i);
      if (cluster > heaviest) heaviest = cluster, best = centre;
    }
    const int components = is_flow ? 2 : 1;
    Guess result{all[best].value, clues.own.clamped(site(x, shift), site(y, shift)).colour,
                 head[count + components]};
    for (int c = 0; c < components; ++c) {
      float moment = 0;
      for (int i = 0; i < count; ++i)
        moment += weight_near(best, i) * static_cast<float>(all[i].value[c] - all[best].value[c]);
      result.value[c] +=
          static_cast<int>(std::rint(moment / heaviest)) + (head[count + c] - 64) * (4 << shift);
    }
    const auto stays = [&](int c) {
      return first(x, y).value[c] % 256 == 0 &&
             std::abs(result.value[c] - first(x, y).value[c]) < 128;
    };
    if (shift == 0 && first(x, y).trust > 0 && stays(0) && stays(1))
      result.value = first(x, y).value;
    return result;
  }
};

}  // namespace

Grid<Look> look_at(const Grid<Grey>& grey, const Grid<Colour>& colour) {
  const auto blurred = grid_like<int>(grey, [&](int x, int y) {
    int sum = 0;
    for (int i = 0; i < 9; ++i) sum += grey.clamped(x + i % 3 - 1, y + i / 3 - 1);
    return sum;
  });
  return grid_like<Look>(grey, [&](int x, int y) {
    const auto census = [&](const auto& image, int spacing) {
      int bits = 0;
      int next = 0;
      for (const int distance : {spacing, 2 * spacing}) {
        for (const int i : {0, 1, 2, 3, 5, 6, 7, 8})
          bits |=
              (image.clamped(x + (i % 3 - 1) * distance, y + (i / 3 - 1) * distance) < image(x, y)
                   ? 1
                   : 0)
              << next++;
      }
      return bits;
    };
    return Look{
        census(grey, 1), census(blurred, 2), colour(x, y),
        std::clamp((blurred.clamped(x + 1, y) - blurred.clamped(x - 1, y) + 512) >> 10, -63, 63)};
  });
}

Grid<Guess> refine(network::Task task, const RefinerClues& clues,
                   std::span<const network::Layer> layers) {
  const network::Layer* next = layers.data();
  const auto block = [&](const Channels& input) {
    const Channels mixed = apply_layer(*next++, input);
    return apply_layer(*next++, mixed);
  };
  Grid<Guess> current = at_sites(clues.first, 2);
  Grid<Slopes> slopes;
  Channels hidden;
  for (const int shift : {2, 2, 1, 0}) {
    if (shift > 0) slopes = find_slopes(current);
    const Stage stage{clues, task == network::Task::flow, shift, current, slopes};
    const auto features = grid_like<std::vector<int>>(
        stage.first, [&](int x, int y) { return stage.features(x, y); });
    const Channels input = hidden.values.empty()
                               ? features
                               : merge_channels(features, hidden, stage.current_shift - shift);
    hidden = shift < 2 ? block(input) : apply_layer(*next++, input);
    std::vector<Channels> finer;
    for (int level = 0; shift == 2 && level < 3; ++level)
      hidden = block(halve_channels(finer.emplace_back(hidden)));
    for (; !finer.empty(); finer.pop_back())
      hidden = block(merge_channels(finer.back(), hidden, 1));
    const Channels head = apply_layer(*next++, hidden);
    current = grid_like<Guess>(head, [&](int x, int y) { return stage.choose(x, y, head(x, y)); });
  }
  return current;
}

float chance_of_trust(int trust) {
  const float odds = power(trust - 64, 8);
  return odds / (odds + 1.04F);
}

}  // namespace costvol::reference
