#include "kernels/ops/convex_upsample/convex_upsample.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/convex_upsample/convex_upsample.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/lanewise-inl.h"

HWY_BEFORE_NAMESPACE();
#include "kernels/ops/convex_upsample/convex_upsample-inl.h"

namespace costvol::ops::HWY_NAMESPACE {

template <class L>
void find_weights(const Convex& step, const L& lanes, int i, int j,
                  typename L::Values (&weights)[kNeighbours]) {
  auto highest = lanes.all(-INFINITY);
  for (int k = 0; k < kNeighbours; ++k) {
    weights[k] = lanes.load(step.mask(lanes.item, k, i, j, lanes.y));
    highest = maximum(highest, weights[k]);
  }
  auto sum = lanes.all(0);
  for (auto& weight : weights) {
    weight = falling_exp(weight - highest);
    sum = sum + weight;
  }
  const auto per_sum = lanes.all(1) / sum;
  for (auto& weight : weights) weight = weight * per_sum;
}

template <class L>
auto neighbour(const Convex& step, const L& lanes, int channel, int k) {
  const int y = lanes.y + k / 3 - 1;
  return lanes.load(step.values(lanes.item, channel, y).only_if(y >= 0 && y < step.size.height),
                    k % 3 - 1);
}

template <class L>
void compute(const ConvexUpsample& step, const L& lanes) {
  const auto scale = static_cast<typename L::Real>(step.scale);
  for (int j = 0; j < step.factor; ++j) {
    typename L::Values weights[kNeighbours];
    find_weights(step, lanes, lanes.outer, j, weights);
    for (int c = 0; c < step.channels; ++c) {
      auto sum = lanes.all(0);
      for (int k = 0; k < kNeighbours; ++k) sum = sum + weights[k] * neighbour(step, lanes, c, k);
      lanes.store(step.out(lanes.item, c, lanes.outer, j, lanes.y), scale * sum);
    }
  }
}

template <class L>
void compute(const ConvexShares& step, const L& lanes) {
  const auto scale = static_cast<typename L::Real>(step.scale);
  for (int place = 0; place < step.factor * step.factor; ++place) {
    const int i = place / step.factor;
    const int j = place % step.factor;
    typename L::Values weights[kNeighbours];
    typename L::Values slopes[kNeighbours] = {};
    find_weights(step, lanes, i, j, weights);
    for (int c = 0; c < step.channels; ++c) {
      const auto grad = scale * lanes.load(step.out(lanes.item, c, i, j, lanes.y));
      for (int k = 0; k < kNeighbours; ++k) {
        if (step.grad_mask) slopes[k] = slopes[k] + grad * neighbour(step, lanes, c, k);
        if (!step.shares) continue;
        const auto share = step.shares(lanes.item, c, k, lanes.y);
        lanes.store(share, (place > 0 ? lanes.load(share) : lanes.all(0)) + weights[k] * grad);
      }
    }
    if (!step.grad_mask) continue;
    auto mean = lanes.all(0);
    for (int k = 0; k < kNeighbours; ++k) mean = mean + weights[k] * slopes[k];
    for (int k = 0; k < kNeighbours; ++k)
      lanes.store(step.grad_mask(lanes.item, k, i, j, lanes.y), weights[k] * (slopes[k] - mean));
  }
}

}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

COSTVOL_DEFINE_RUN(ConvexStep)
