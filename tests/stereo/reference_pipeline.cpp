#include <array>

#include "kernels/stereo/clues.h"
#include "network/weights.h"
#include "stereo/settings.h"
#include "tests/network/reference.h"
#include "tests/stereo/reference.h"

namespace costvol::reference {
namespace {

template <class T>
Grid<T> as_left_view(const Grid<T>& grid, int sign) {
  return grid_like<T>(grid,
                      [&](int x, int y) { return grid(sign > 0 ? x : grid.width - 1 - x, y); });
}

Grid<Guess> refined(const Image& own, const Image& other, Candidates candidates, int sign,
                    const Disparities& disparity, const Matches& matches,
                    const Grid<Winner>& rough) {
  const auto displacement = [&](Winner winner, Candidates among) {
    return Displacement{-sign * 256 * (among.first + static_cast<int>(winner & 0xFFFFFF))};
  };
  const auto first = grid_like<Guess>(disparity, [&](int x, int y) {
    const Winner winner = matches.winners(x, y / 2);
    if (disparity(x, y) == kNoDisparity)
      return Guess{displacement(winner, candidates), own.colour(x, y), 0};
    const auto lead = static_cast<int>((matches.rivals(x, y / 2) >> 16) - (winner >> 24));
    return Guess{{-sign * disparity(x, y)}, own.colour(x, y), 64 + std::clamp(lead, 0, 63)};
  });
  const Grid<Winner> projected = project_winners(rough, candidates.reversed());
  const auto second = grid_like<Guess>(disparity, [&](int x, int y) {
    const Winner winner = projected(x, y / 2);
    if (winner == ~Winner{0}) return Guess{first(x, y).value, own.colour(x, y), 0};
    return Guess{displacement(winner, candidates), own.colour(x, y),
                 std::max(127 - 2 * static_cast<int>(winner >> 24), 32)};
  });
  const auto way_back = grid_like<Displacement>(disparity, [&](int x, int y) {
    return displacement(rough(x, y / 2), candidates.reversed());
  });
  const RefinerClues clues{as_left_view(look_at(own.grey, own.colour), sign),
                           as_left_view(look_at(other.grey, other.colour), sign),
                           as_left_view(way_back, sign), as_left_view(first, sign),
                           as_left_view(second, sign)};
  const network::Weights weights(Context::cpu(1), network::Task::stereo, {});
  return as_left_view(refine(network::Task::stereo, clues, weights.layers()), sign);
}

}  // namespace

StereoResult match(const ConstView& left, const ConstView& right, const StereoOptions& options) {
  const stereo::Settings settings = stereo::resolve_settings(options, size_of_image(left));
  const std::array images = {convert_image(left, 255), convert_image(right, 255)};
  const std::array features = {describe(images[0].grey), describe(images[1].grey)};
  const std::array candidates = {settings.candidates, settings.candidates.reversed()};

  const auto matched_rows = [&](const Features& all) {
    return Features{every_row(all.census, settings.stages.row_step),
                    every_row(all.gradient, settings.stages.row_step)};
  };
  const auto find_matches = [&](int own, const stereo::PathPenalties& penalties) {
    const Grid<Colour> guide = every_row(images[own].colour, settings.stages.row_step);
    Costs costs =
        census_cost(matched_rows(features[own]), matched_rows(features[1 - own]), candidates[own]);
    costs = aggregate_columns(costs, guide,
                              own == 0 ? penalties.columns : penalties.columns.reversed());
    return pick_winners(aggregate_rows(costs, guide, penalties.rows));
  };

  StereoResult result;
  bool is_guessed = false;
  for (const int own : {0, 1}) {
    const int sign = own == 0 ? 1 : -1;
    const Matches matches = find_matches(own, settings.penalties);
    const Grid<Winner> other_winners = project_winners(matches.winners, candidates[own]);
    Disparities disparity =
        select_disparity(matches, other_winners, candidates[own], sign, options.uniqueness_percent,
                         options.left_right_tolerance);
    disparity = extend_to_border(remove_speckles(
        disparity, speckle_weights(matches), 12 * settings.speckle_size, settings.speckle_step));
    if (settings.stages.row_step == 2) disparity = expand_rows(disparity, images[own].colour);
    disparity = refine_subpixel(disparity, features[own].gradient, features[1 - own].gradient,
                                candidates[own]);
    if (settings.stages.filters_along_edges) {
      disparity = weighted_median(disparity, images[own].colour, fit_planes(disparity),
                                  other_winners, candidates[own], sign);
    }
    disparity = smooth(disparity);
    Grid<float> chances = confidence(disparity, matches, candidates[own], settings.stages.row_step);

    if (settings.stages.has_refiner) {
      const Grid<Guess> guesses =
          refined(images[own], images[1 - own], candidates[own], sign, disparity, matches,
                  find_matches(1 - own, settings.rough_penalties).winners);
      const auto is_likely = [](const Guess& guess) {
        return chance_of_trust(guess.trust) >= stereo::kLeastChance;
      };
      if (own == 0) is_guessed = options.fill && std::ranges::any_of(guesses.values, is_likely);
      for (std::size_t i = 0; i < guesses.values.size(); ++i) {
        const float chance = chance_of_trust(guesses.values[i].trust);
        const bool is_hole = !is_guessed && chance < stereo::kLeastChance;
        chances.values[i] = is_hole ? 0 : chance;
        disparity.values[i] = is_hole
                                  ? kNoDisparity
                                  : std::clamp(-sign * guesses.values[i].value[0],
                                               candidates[own].lowest(), candidates[own].highest());
      }
    }
    const Grid<float> pixels = to_pixels(disparity, sign);
    (own == 0 ? result.disparity : result.right_disparity) =
        options.fill ? fill_holes(pixels) : pixels;
    if (own == 0) result.confidence = chances;
  }
  return result;
}

}  // namespace costvol::reference
