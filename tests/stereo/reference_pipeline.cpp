#include <array>

#include "stereo/settings.h"
#include "tests/stereo/reference.h"

namespace costvol::reference {

StereoResult match(const ConstView& left, const ConstView& right, const StereoOptions& options) {
  const stereo::Settings settings = stereo::resolve_settings(options, size_of_image(left));
  const std::array images = {convert_image(left, 255), convert_image(right, 255)};
  const std::array features = {describe(images[0].grey), describe(images[1].grey)};
  const std::array candidates = {settings.candidates, settings.candidates.reversed()};
  const std::array column_penalties = {settings.column_penalties,
                                       settings.column_penalties.reversed()};

  const auto matched_rows = [&](const Features& all) {
    return Features{every_row(all.census, settings.stages.row_step),
                    every_row(all.gradient, settings.stages.row_step)};
  };

  std::array<Matches, 2> matches;
  for (const int own : {0, 1}) {
    const Grid<Colour> guide = every_row(images[own].colour, settings.stages.row_step);
    Costs costs =
        census_cost(matched_rows(features[own]), matched_rows(features[1 - own]), candidates[own]);
    costs = aggregate_columns(costs, guide, column_penalties[own]);
    matches[own] = pick_winners(aggregate_rows(costs, guide, settings.row_penalties));
  }

  StereoResult result;
  for (const int own : {0, 1}) {
    const int sign = own == 0 ? 1 : -1;
    const Grid<Winner> other_winners = settings.stages.matches_both_views
                                           ? matches[1 - own].winners
                                           : project_winners(matches[own].winners, candidates[own]);
    Disparities disparity = select_disparity(
        matches[own], other_winners, candidates[own], settings.stages.matches_both_views ? 0 : sign,
        options.uniqueness_percent, options.left_right_tolerance);
    disparity =
        extend_to_border(remove_speckles(disparity, speckle_weights(matches[own]),
                                         12 * settings.speckle_size, settings.speckle_step));
    if (settings.stages.row_step == 2) disparity = expand_rows(disparity, images[own].colour);
    disparity = refine_subpixel(disparity, features[own].gradient, features[1 - own].gradient,
                                candidates[own]);
    if (settings.stages.filters_along_edges) {
      disparity = weighted_median(disparity, images[own].colour, fit_planes(disparity),
                                  other_winners, candidates[own], sign);
    }
    disparity = smooth(disparity);
    const Grid<float> pixels = to_pixels(disparity, sign);
    (own == 0 ? result.disparity : result.right_disparity) =
        options.fill ? fill_holes(pixels) : pixels;
    if (own == 0) {
      result.confidence =
          confidence(disparity, matches[own], candidates[own], settings.stages.row_step);
    }
  }
  return result;
}

}  // namespace costvol::reference
