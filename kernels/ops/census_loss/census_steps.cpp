#include "kernels/ops/census_loss/census_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/census_loss/census_steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {

template <class L>
auto weights_in(const Census& step, const L& lanes, int y) {
  return step.weights ? lanes.load(step.weights(step.item, 0, y)) : lanes.all(1);
}

static Row<true> held_row(const Census& step, int sheet, int y) {
  return step.sheets(sheet, y - step.held().begin).only_if(step.held().contains(y));
}

template <class L>
void compute(const CensusSheets& step, const L& lanes) {
  const int y = step.held().begin + lanes.y;
  if (lanes.outer == kWeightSheet)
    return lanes.store(held_row(step, kWeightSheet, y), weights_in(step, lanes, y));
  auto grey = lanes.all(0);
  for (int c = 0; c < step.channels; ++c)
    grey = grey + grey_weight<typename L::Real>(step.channels, c) *
                      lanes.load(step.images[lanes.outer](step.item, c, y));
  lanes.store(held_row(step, lanes.outer, y), grey);
}

/// Calls `visit(y, dx, t_a - t_b, the two factors that turned differences into t)` for each offset.
template <class L, class Visit>
void walk_patch(const Census& step, const L& lanes, const Visit& visit) {
  constexpr auto kSoftness = static_cast<typename L::Real>(kCensusSoftness);
  const int own_y = step.rows.begin + lanes.y;
  const auto own_a = lanes.load(held_row(step, 0, own_y));
  const auto own_b = lanes.load(held_row(step, 1, own_y));
  for (int y = own_y - step.radius; y <= own_y + step.radius; ++y) {
    const auto row_a = held_row(step, 0, y);
    const auto row_b = held_row(step, 1, y);
    for (int dx = -step.radius; dx <= step.radius; ++dx) {
      const auto a = lanes.load(row_a, dx) - own_a;
      const auto b = lanes.load(row_b, dx) - own_b;
      const auto factor_a = per_root(kSoftness + a * a);
      const auto factor_b = per_root(kSoftness + b * b);
      // As a sum and a difference, which is exactly 0 for equal images even if a product is fused.
      visit(y, dx, (a - b) * factor_a + b * (factor_a - factor_b), factor_a, factor_b);
    }
  }
}

// A loss without weight may be NaN.
template <class L>
void add_to_row(const Census& step, const L& lanes, const typename L::Values& losses) {
  lanes.each(
      [&](int /*x*/, double weight, double loss) {
        step.row_sums[lanes.y].add({weight == 0 ? 0 : weight * loss, weight});
      },
      weights_in(step, lanes, step.rows.begin + lanes.y), losses);
}

template <class L>
void compute(const CensusLosses& step, const L& lanes) {
  using Values = typename L::Values;
  using Real = typename L::Real;
  Values sum = lanes.all(0);
  walk_patch(
      step, lanes,
      [&](int /*y*/, int /*dx*/, const Values& gap, const Values& /*a*/, const Values& /*b*/) {
        sum = sum + gap * gap / (static_cast<Real>(kCensusKnee) + gap * gap);
      });
  sum = per_offset<Real>(step.radius) * sum;
  if (step.map) return lanes.store(step.map(step.item, 0, step.rows.begin + lanes.y), sum);
  add_to_row(step, lanes, sum);
}

template <class L>
void compute(const CensusWeights& step, const L& lanes) {
  add_to_row(step, lanes, lanes.all(0));
}

template <class L>
void compute(const CensusGradients& step, const L& lanes) {
  using Values = typename L::Values;
  using Real = typename L::Real;
  const int own_y = step.rows.begin + lanes.y;
  const Values own_weight = weights_in(step, lanes, own_y);
  Values slopes[2] = {};
  walk_patch(step, lanes, [&](int y, int dx, const Values& gap, const Values& a, const Values& b) {
    const Values other_weight = lanes.load(held_row(step, kWeightSheet, y), dx);
    const Values divisor = static_cast<Real>(kCensusKnee) + gap * gap;
    const Values slope = (own_weight + other_weight) * gap / (divisor * divisor);
    slopes[0] = slopes[0] - slope * (a * a * a);
    slopes[1] = slopes[1] + slope * (b * b * b);
  });
  const Real scale =
      static_cast<Real>(2 * kCensusKnee * kCensusSoftness * step.gradient_per_weight) *
      per_offset<Real>(step.radius);
  for (int image = 0; image < 2; ++image) {
    for (int c = 0; step.gradients[image] && c < step.channels; ++c)
      lanes.store(step.gradients[image](step.item, c, own_y),
                  scale * grey_weight<Real>(step.channels, c) * slopes[image]);
  }
}

}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(CensusStep)
