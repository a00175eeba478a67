#include "costvol/scoreboard.h"

#include <algorithm>

#include "core/view_checks.h"
#include "costvol/field.h"
#include "eval/preparation.h"
#include "eval/recipes.h"

namespace costvol {
namespace {

using eval::Reading;
using eval::Selection;

struct Ratio {
  double part = 0;
  double whole = 0;

  double value() const { return whole == 0 ? NAN : part / whole; }
};

Ratio read(const Score& score, Reading reading) {
  const auto share = [](std::int64_t part, std::int64_t whole) {
    return Ratio{100 * static_cast<double>(part), static_cast<double>(whole)};
  };
  const ErrorSums& all = score;
  const ErrorSums& estimated = score.estimated;
  const std::int64_t holes = all.pixels - estimated.pixels;
  switch (reading) {
    case Reading::outliers:
      return share(all.outliers, all.pixels);
    case Reading::estimated_outliers:
      return share(estimated.outliers, estimated.pixels);
    case Reading::epe:
      return {all.error_sum, static_cast<double>(all.pixels)};
    case Reading::estimated_epe:
      return {estimated.error_sum, static_cast<double>(estimated.pixels)};
    case Reading::density:
      return share(estimated.pixels, all.pixels);
    case Reading::bad:
      return share(estimated.outliers, all.pixels);
    case Reading::invalid:
      return share(holes, all.pixels);
    case Reading::bad_or_invalid:
      break;
  }
  return share(estimated.outliers + holes, all.pixels);
}

Ratio read(const Score& score, const eval::Recipe& recipe) {
  if (recipe.punishes_empty && score.pixels > 0 && score.estimated.pixels == 0) {
    return {recipe.figure.unit == Figure::Unit::percent ? 100 : HUGE_VAL, 1};
  }
  const Ratio ratio = read(score, recipe.reading);
  return {ratio.part * recipe.factor, ratio.whole};
}

// Nothing, if the pair lacks the ground truth for it.
std::optional<Score> score_selection(const GroundTruth& truth, const ConstView& estimate,
                                     const Selection& selection) {
  using Region = Selection::Region;
  using Layer = Selection::Layer;
  const Array& field = selection.region == Region::visible ? truth.visible : truth.all;
  if (!field || (selection.region == Region::occluded && !truth.visible) ||
      (selection.layer != Layer::both && !truth.foreground)) {
    return std::nullopt;
  }
  const auto is_selected = [&](std::int64_t x, std::int64_t y) {
    if (selection.region == Region::occluded && value_at(truth.visible, x, y).has_value()) {
      return false;
    }
    if (selection.layer != Layer::both) {
      const bool is_object = truth.foreground.at<std::uint8_t>(y, x) != 0;
      if (is_object != (selection.layer == Layer::foreground)) return false;
    }
    const double length = value_at(field, x, y).length();
    return length >= selection.shortest && length < selection.longest;
  };
  const Array mask(DType::uint8, {field.shape()[0], field.shape()[1]});
  for_pixels(field, [&](std::int64_t x, std::int64_t y) {
    mask.at<std::uint8_t>(y, x) = is_selected(x, y) ? 1 : 0;
  });
  return score(estimate, field, {selection.limit, selection.share}, mask);
}

void check_sizes(const GroundTruth& truth, const ConstView& estimate) {
  for (const Array& field : {truth.all, truth.visible}) {
    if (!field) continue;
    require_field("Scoreboard: truth", field);
    if (field.shape() == estimate.shape()) continue;
    fail("the result is ", describe_field(estimate), " and the ground truth is ",
         describe_field(field), "; they must be alike");
  }
  const Array& mask = truth.foreground;
  if (mask && (mask.dtype() != DType::uint8 || mask.device().is_cuda() ||
               mask.shape() != Dims{estimate.shape()[0], estimate.shape()[1]})) {
    fail("Scoreboard: truth.foreground must be a uint8 host mask of the estimate's size");
  }
}

}  // namespace

struct Scoreboard::State {
  struct Sum {
    Ratio ratio;
    int pairs = 0;
  };

  Task task;
  Benchmark benchmark;
  OutlierRule main_rule;
  std::vector<eval::Recipe> recipes;
  std::vector<Figure> figures;
  std::vector<Sum> sums;
};

Scoreboard::Scoreboard(const Dataset& dataset) : state_(std::make_unique<State>()) {
  state_->task = dataset.task();
  state_->benchmark = dataset.benchmark();
  if (dataset.benchmark() == Benchmark::eth3d) state_->main_rule = {1, 0};
  if (dataset.benchmark() == Benchmark::kitti2012) state_->main_rule = {3, 0};
  if (dataset.benchmark() == Benchmark::middlebury) {
    state_->main_rule = {dataset.task() == Task::stereo ? 2.0 / dataset.downscale() : 1, 0};
  }
  state_->recipes = eval::recipes_for(dataset);
  for (const eval::Recipe& recipe : state_->recipes) state_->figures.push_back(recipe.figure);
  state_->sums.resize(state_->recipes.size());
}

Scoreboard::~Scoreboard() = default;
Scoreboard::Scoreboard(Scoreboard&& other) noexcept = default;
Scoreboard& Scoreboard::operator=(Scoreboard&& other) noexcept = default;

const std::vector<Figure>& Scoreboard::figures() const { return state_->figures; }
OutlierRule Scoreboard::main_rule() const { return state_->main_rule; }

std::vector<double> Scoreboard::add(const DatasetPair& pair, const GroundTruth& truth,
                                    const ConstView& estimate) {
  const char* const name = "Scoreboard: estimate";
  state_->task == Task::flow ? require_flow_field(name, estimate)
                             : require_float_map(name, estimate);
  require_host(name, estimate);
  const bool is_middlebury =
      state_->benchmark == Benchmark::middlebury && state_->task == Task::stereo;
  const int reduction = is_middlebury ? eval::reduction_of(estimate, truth) : 1;
  const Array enlarged = reduction > 1 ? eval::enlarged(estimate, reduction) : Array();
  const ConstView plain = enlarged ? ConstView(enlarged) : estimate;
  check_sizes(truth, plain);
  Array prepared;
  if (is_middlebury) prepared = eval::prepared_as_middlebury(plain, truth, reduction);
  if (state_->benchmark == Benchmark::eth3d) prepared = eval::prepared_as_eth3d(plain);

  // Many figures read the same score.
  std::vector<std::pair<Selection, std::optional<Score>>> known;
  const auto score_of = [&](const Selection& selection) {
    for (const auto& [each, result] : known) {
      if (each == selection) return result;
    }
    const ConstView field = selection.is_prepared ? ConstView(prepared) : plain;
    return known.emplace_back(selection, score_selection(truth, field, selection)).second;
  };

  std::vector<State::Sum> sums = state_->sums;
  std::vector<double> values(sums.size(), NAN);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const eval::Recipe& recipe = state_->recipes[i];
    if (!pair.name.starts_with(recipe.prefix)) continue;
    const std::optional<Score> result = score_of(recipe.selection);
    if (!result) continue;
    const Ratio ratio = read(*result, recipe);
    values[i] = ratio.value();
    if (!recipe.pools && ratio.whole == 0) continue;
    sums[i].ratio.part += recipe.pools ? ratio.part : ratio.value();
    sums[i].ratio.whole += recipe.pools ? ratio.whole : 1;
    ++sums[i].pairs;
  }
  state_->sums = std::move(sums);
  return values;
}

Scoreboard::Total Scoreboard::total(const std::string& key) const {
  const auto found = std::ranges::find(state_->figures, key, &Figure::key);
  if (found == state_->figures.end()) fail("Scoreboard: this benchmark has no figure ", key);
  const State::Sum& sum = state_->sums[found - state_->figures.begin()];
  return {sum.ratio.value(), sum.pairs};
}

}  // namespace costvol
