#include "kernels/ops/census_loss/census_steps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/census_loss/census_steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {

template <class L>
void compute(const CensusGreys& step, const L& lanes) {
  auto grey = lanes.all(0);
  for (int c = 0; c < step.channels; ++c)
    grey = grey + grey_weight<typename L::Real>(step.channels, c) *
                      lanes.load(step.images[lanes.outer](lanes.item, c, lanes.y));
  lanes.store(step.greys(lanes.item, lanes.outer, lanes.y), grey);
}

/// Calls `visit(y, dx, t_a - t_b, the two factors that turned differences into t)` for each offset.
template <class L, class Visit>
void walk_patch(const Census& step, const L& lanes, const Visit& visit) {
  constexpr auto kSoftness = static_cast<typename L::Real>(kCensusSoftness);
  const auto own_a = lanes.load(step.greys(lanes.item, 0, lanes.y));
  const auto own_b = lanes.load(step.greys(lanes.item, 1, lanes.y));
  for (int y = lanes.y - step.radius; y <= lanes.y + step.radius; ++y) {
    const bool is_inside = y >= 0 && y < step.size.height;
    const auto row_a = step.greys(lanes.item, 0, y).only_if(is_inside);
    const auto row_b = step.greys(lanes.item, 1, y).only_if(is_inside);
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

template <class L>
void compute(const CensusMap& step, const L& lanes) {
  using Values = typename L::Values;
  using Real = typename L::Real;
  Values sum = lanes.all(0);
  walk_patch(
      step, lanes,
      [&](int /*y*/, int /*dx*/, const Values& gap, const Values& /*a*/, const Values& /*b*/) {
        sum = sum + gap * gap / (static_cast<Real>(kCensusKnee) + gap * gap);
      });
  sum = per_offset<Real>(step.radius) * sum;
  step.result == SsimResult::map ? lanes.store(step.out(lanes.item, 0, lanes.y), sum)
                                 : lanes.store(step.plane(lanes.item, lanes.y), sum);
}

template <class L>
void compute(const CensusColumnSums& step, const L& lanes) {
  lanes.each([&](int x) {
    WeightedSum sums{};
    for (int y = 0; y < step.size.height; ++y) {
      const double weight = step.mask ? lanes.read(step.mask(lanes.item, 0, y), x) : 1;
      sums.weight += weight;
      if (!step.is_backward && weight != 0)
        sums.sum += weight * lanes.read(step.plane(lanes.item, y), x);
    }
    step.column_sums[std::int64_t{lanes.item} * step.size.width + x] = sums;
  });
}

static WeightedSum sum_of(const WeightedSum* parts, int count) {
  WeightedSum sums{};
  for (int i = 0; i < count; ++i) sums.add(parts[i]);
  return sums;
}

template <class L>
void write_mean(const Census& step, const L& lanes, int index, WeightedSum sums) {
  lanes.write(step.out(0), index, static_cast<typename L::Real>(sums.mean()));
}

template <class L>
void compute(const CensusImageSums& step, const L& lanes) {
  lanes.each([&](int item) {
    if (item >= step.items) return;
    step.image_sums[item] =
        sum_of(step.column_sums + std::int64_t{item} * step.size.width, step.size.width);
    if (step.result == SsimResult::image_means && !step.is_backward)
      write_mean(step, lanes, item, step.image_sums[item]);
  });
}

template <class L>
void compute(const CensusMeans& step, const L& lanes) {
  step.image_sums[step.items] = sum_of(step.image_sums, step.items);
  if (!step.is_backward) write_mean(step, lanes, 0, step.image_sums[step.items]);
}

template <class L>
void compute(const CensusWeights& step, const L& lanes) {
  const auto weights = step.plane(lanes.item, lanes.y);
  if (step.result == SsimResult::map)
    return lanes.store(weights, lanes.load(step.out(lanes.item, 0, lanes.y)));
  const bool is_overall = step.result == SsimResult::mean;
  const double sum = step.image_sums[is_overall ? step.items : lanes.item].weight;
  const double grad = lanes.read(step.out(0), is_overall ? 0 : lanes.item);
  lanes.store(weights,
              static_cast<typename L::Real>(sum == 0 ? 0 : grad / sum) *
                  (step.mask ? lanes.load(step.mask(lanes.item, 0, lanes.y)) : lanes.all(1)));
}

template <class L>
void compute(const CensusGradients& step, const L& lanes) {
  using Values = typename L::Values;
  using Real = typename L::Real;
  const Values own_weight = lanes.load(step.plane(lanes.item, lanes.y));
  Values slopes[2] = {};
  walk_patch(step, lanes, [&](int y, int dx, const Values& gap, const Values& a, const Values& b) {
    const Values other_weight =
        lanes.load(step.plane(lanes.item, y).only_if(y >= 0 && y < step.size.height), dx);
    const Values divisor = static_cast<Real>(kCensusKnee) + gap * gap;
    const Values slope = (own_weight + other_weight) * gap / (divisor * divisor);
    slopes[0] = slopes[0] - slope * (a * a * a);
    slopes[1] = slopes[1] + slope * (b * b * b);
  });
  const Real scale =
      static_cast<Real>(2 * kCensusKnee * kCensusSoftness) * per_offset<Real>(step.radius);
  for (int image = 0; image < 2; ++image) {
    for (int c = 0; step.gradients[image] && c < step.channels; ++c)
      lanes.store(step.gradients[image](lanes.item, c, lanes.y),
                  scale * grey_weight<Real>(step.channels, c) * slopes[image]);
  }
}

}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(CensusStep)
