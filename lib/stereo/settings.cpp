#include "stereo/settings.h"

#include <algorithm>

#include "costvol/image_size.h"
#include "kernels/stereo/census_cost.h"
#include "kernels/stereo/cost_features.h"
#include "kernels/stereo/evidence.h"
#include "kernels/stereo/reduce.h"
#include "matching/per_preset.h"

namespace costvol::stereo {
namespace {

struct Share {
  int numerator;
  int denominator;

  int of(int whole) const { return whole * numerator / denominator; }
};

// The penalties along a column, as shares of those along a row. Floors, roads and tables change
// disparity from row to row, and get nearer downward. So steps along a column are cheap, that step
// is cheapest, and all the more so if rows are skipped.
struct ColumnShares {
  Share rise;
  Share fall;
  Share jump;

  PathPenalties penalties(int row_step, int row_jump) const {
    return {{rise.of(row_step), fall.of(row_step), jump.of(row_jump)},
            {row_step, row_step, row_jump}};
  }
};

struct Effort {
  Stages stages;
  ColumnShares columns;
  Share default_jump = {1, 1};  ///< Of the one that suits the cost.
};

constexpr ColumnShares kRoughColumns{{1, 12}, {1, 4}, {12, 25}};

constexpr matching::PerPreset<Effort> kEfforts{
    .fast = {.stages = {.row_step = 2}, .columns = {{1, 14}, {5, 28}, {7, 16}}},
    .accurate = {.stages = {.row_step = 2, .has_refiner = true},
                 .columns = {{1, 14}, {5, 28}, {1, 3}},
                 .default_jump = {3, 4}}};

// The refiner would overrule a caller's costs with its own view of the images.
constexpr matching::PerPreset<Effort> kEffortsOnVolumes{
    .fast = kEfforts.fast,
    .accurate = {.stages = {.row_step = 1, .matches_both_views = true, .filters_along_edges = true},
                 .columns = {{1, 7}, {2, 7}, {11, 16}}}};

// How a cost becomes bytes, and the smoothing that suits those.
struct Recipe {
  CostScale scale;
  int step_penalty;
  int jump_penalty;
};

constexpr Recipe kCensus{{}, 28, 160};

// Each brings a typical wrong match to about the cost that it has with census. A candidate outside
// the image costs a little less than that, for the same reason as there.
Recipe recipe_for(MatchingCost cost) {
  constexpr float kEqualPatches = kPatchLength * kPatchLength;
  switch (cost) {
    case MatchingCost::census:
      return kCensus;
    case MatchingCost::abs_diff:
      return {{.factor = 0.1F, .cap = 20, .outside = 8}, 20, 160};
    case MatchingCost::multiply:
      return {{.factor = -16 / kEqualPatches, .perfect = kEqualPatches, .cap = 18, .outside = 11},
              28,
              160};
    case MatchingCost::subtract:
      return {{.factor = 0.02F, .cap = 20, .outside = 10}, 28, 160};
  }
  fail("stereo: cost is ", static_cast<int>(cost), "; it must be a MatchingCost");
}

// A disparity as large as the width matches nothing, so it need not be tried. If the whole range is
// that far out, one such candidate remains, and every pixel ends without a value.
Candidates possible_candidates(DisparityRange range, int width) {
  const int first = std::max(range.min, std::min(1 - width, range.max));
  const int last = std::max(first, std::min(range.max, width - 1));
  return {first, last - first + 1};
}

Settings settings_with(const StereoOptions& options, Size frame, std::optional<MatchingCost> cost,
                       const Recipe& recipe) {
  const Effort& effort = (cost ? kEfforts : kEffortsOnVolumes)[options.preset];
  const int step = options.step_penalty.value_or(recipe.step_penalty);
  const int jump = options.jump_penalty.value_or(effort.default_jump.of(recipe.jump_penalty));
  const int row_step = effort.stages.row_step;
  const auto speckle_size = std::min<std::int64_t>(
      options.speckle_size, std::min<std::int64_t>(frame.area(), 1 << 30) / 16);
  return {.stages = effort.stages,
          .cost = cost,
          .cost_scale = recipe.scale,
          .candidates = possible_candidates(options.range, frame.width),
          .penalties = effort.columns.penalties(step, jump),
          .rough_penalties =
              kRoughColumns.penalties(recipe.step_penalty * 3 / 7, recipe.jump_penalty * 5 / 16),
          .uniqueness_percent = options.uniqueness_percent,
          .left_right_tolerance = options.left_right_tolerance,
          .speckle_size = static_cast<int>(speckle_size / row_step),
          .speckle_step = (1 + row_step) * kOnePixel / 2,
          .corrects_drift = options.correct_drift,
          // A caller's own costs may know more than the gradients do, and a few cells tell nothing.
          .requires_evidence = options.require_evidence && cost &&
                               std::min(frame.width, frame.height) >= 4 * kCellSide,
          .reach = options.fill ? kMaxImageSide : options.highest_reported()};
}

}  // namespace

bool has_refiner(Preset preset) { return kEfforts[preset].stages.has_refiner; }

Settings resolve_settings(const StereoOptions& options, Size frame) {
  Settings settings = settings_with(options, frame, options.cost, recipe_for(options.cost));
  // Where no pixel has a match, there is nothing to refine.
  if (magnitude(settings.candidates.first) >= frame.width) settings.stages.has_refiner = false;
  return settings;
}

Settings resolve_settings(const StereoOptions& options, const MatchingVolume& volume) {
  const Dims& shape = volume.values.shape();
  Recipe recipe = kCensus;
  recipe.scale = {
      .factor = volume.kind == MatchingVolume::Kind::cost ? volume.scale : -volume.scale,
      .has_perfect = volume.perfect.has_value(),
      .perfect = volume.perfect.value_or(0),
      .cap = 63,
      .outside = kOutsideCostCap};
  return settings_with(options, {static_cast<int>(shape[2]), static_cast<int>(shape[1])},
                       std::nullopt, recipe);
}

Settings near_search_settings(const Settings& settings, Size tile) {
  // More would cost a very wide image more than its main match does.
  constexpr int kMostCandidates = 512;
  StereoOptions options;
  options.preset = Preset::fast;
  options.speckle_size =
      200;  // Few pixels of a clear match weigh as much, and chance matches do not.
  Settings near = resolve_settings(options, {tile.width / kReduction, tile.height / kReduction});
  near.stages.polishes = false;
  // It covers the main range too, or what lies there would be forced onto a near match.
  const int first = settings.candidates.first / kReduction;
  const int last = std::min(tile.width / 2 / kReduction, first + kMostCandidates - 1);
  const bool has_nearer =
      settings.requires_evidence && kReduction * (last - 1) > settings.candidates.last();
  near.candidates = {first, has_nearer ? last - first + 1 : 0};
  return near;
}

}  // namespace costvol::stereo
