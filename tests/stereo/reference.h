// Each stereo stage as slow, obvious loops. They share constants and storage formats with the
// kernels, and no arithmetic.
#pragma once

#include <cmath>

#include "costvol/stereo.h"
#include "kernels/stereo/aggregate.h"
#include "kernels/stereo/evidence.h"
#include "kernels/stereo/features.h"
#include "kernels/stereo/plane_fit.h"
#include "kernels/stereo/survey.h"
#include "tests/support/grid.h"

namespace costvol::reference {

using stereo::Candidates;
using stereo::Disparity;
using stereo::kNoDisparity;
using stereo::Penalties;
using stereo::Winner;
using Disparities = Grid<Disparity>;

struct Image {
  Grid<Grey> grey;
  Grid<Colour> colour;
};
struct Features {
  Grid<Census> census;
  Grid<stereo::Gradient> gradient;
};
struct Matches {
  Grid<Winner> winners;
  Grid<stereo::Rivals> rivals;
};

// matching.cpp
Image convert_image(const ConstView& image, float white);
int colour_distance(Colour a, Colour b);
Features describe(const Grid<Grey>& grey);
Costs census_cost(const Features& own, const Features& other, Candidates candidates);
Costs aggregate_columns(const Costs& costs, const Grid<Colour>& guide, Penalties penalties);
Costs aggregate_rows(const Costs& costs, const Grid<Colour>& guide, Penalties penalties);
Matches pick_winners(const Costs& sums);
Grid<Winner> project_winners(const Grid<Winner>& winners, Candidates candidates);
Disparities select_disparity(const Matches& matches, const Grid<Winner>& other_winners,
                             Candidates candidates, int occluder_sign, int uniqueness_percent,
                             int left_right_tolerance);
Grid<int> speckle_weights(const Matches& matches);

// filters.cpp
Disparities remove_speckles(Disparities disparity, const Grid<int>& weights, int least_weight,
                            Disparity largest_step);
Disparities extend_to_border(const Disparities& disparity);
Disparities expand_rows(const Disparities& even_rows, const Grid<Colour>& guide);
Disparities refine_subpixel(const Disparities& disparity, const Grid<stereo::Gradient>& own,
                            const Grid<stereo::Gradient>& other, Candidates candidates);
Grid<stereo::Slopes> fit_planes(const Disparities& disparity);
Disparities weighted_median(const Disparities& disparity, const Grid<Colour>& guide,
                            const Grid<stereo::Slopes>& slopes, const Grid<Winner>& other_winners,
                            Candidates candidates, int sign);
Disparities smooth(const Disparities& disparity);
Grid<float> to_pixels(const Disparities& disparity, int sign);
Grid<float> confidence(const Disparities& disparity, const Matches& matches, Candidates candidates,
                       int row_step);
Grid<float> fill_holes(const Grid<float>& map);

// safeguards.cpp
Grid<Grey> reduce(const Grid<Grey>& grey);
Grid<double> realign(const Grid<Grey>& grey, const stereo::Drift& drift, bool blurs);
Costs segment_costs(const Grid<stereo::Gradient>& own, const Grid<stereo::Gradient>& other,
                    Candidates candidates);
Grid<stereo::CellEvidence> gather_evidence(const Grid<stereo::Gradient>& own,
                                           const Grid<stereo::Gradient>& other,
                                           const Grid<Colour>& colour, const Disparities& disparity,
                                           int longest_period);
/// 1 for each cell that keeps its values.
Grid<int> kept_cells(const Grid<stereo::CellEvidence>& cells);

// pipeline.cpp
struct StereoResult {
  Grid<float> disparity;
  Grid<float> confidence;
  Grid<float> right_disparity;
};
/// For 8-bit images that fit the memory limit whole, without the safeguards.
StereoResult match(const ConstView& left, const ConstView& right, const StereoOptions& options);

inline int candidate_of(Winner winner) { return static_cast<int>(winner % (1U << 24)); }
inline int sum_of(Winner winner) { return static_cast<int>(winner >> 24); }
inline int byte_of(std::uint32_t packed, int index) {
  return static_cast<int>(packed >> (8 * index) & 255);
}

inline int floor_divide(int dividend, int divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

/// Through float32, with ties to even.
inline int rounded_quotient(std::int64_t dividend, std::int64_t divisor) {
  return static_cast<int>(
      std::nearbyint(static_cast<float>(dividend) / static_cast<float>(divisor)));
}

}  // namespace costvol::reference
