// The steps of convex_upsample.h, for the lanes of either back end.

namespace costvol::ops::COSTVOL_TARGET {

template <class L>
COSTVOL_LANEWISE void find_weights(const Convex& step, const L& lanes, int j,
                                   typename L::Values (&weights)[kNeighbours]) {
  auto highest = lanes.all(-INFINITY);
  COSTVOL_UNROLL_ON_GPU
  for (int k = 0; k < kNeighbours; ++k) {
    weights[k] = lanes.load(step.mask(lanes.item, k, lanes.outer, j, lanes.y));
    highest = maximum(highest, weights[k]);
  }
  auto sum = lanes.all(0);
  COSTVOL_UNROLL_ON_GPU
  for (auto& weight : weights) {
    weight = falling_exp(weight - highest);
    sum = sum + weight;
  }
  const auto per_sum = lanes.all(1) / sum;
  COSTVOL_UNROLL_ON_GPU
  for (auto& weight : weights) weight = weight * per_sum;
}

template <class L>
COSTVOL_LANEWISE auto neighbour(const Convex& step, const L& lanes, int channel, int k) {
  const int y = lanes.y + k / 3 - 1;
  return lanes.load(step.values(lanes.item, channel, y).only_if(y >= 0 && y < step.size.height),
                    k % 3 - 1);
}

template <class L>
COSTVOL_LANEWISE void compute(const ConvexUpsample& step, const L& lanes) {
  const auto scale = static_cast<typename L::Real>(step.scale);
  for (int j = 0; j < step.factor; ++j) {
    typename L::Values weights[kNeighbours];
    find_weights(step, lanes, j, weights);
    for (int c = 0; c < step.channels; ++c) {
      auto sum = lanes.all(0);
      COSTVOL_UNROLL_ON_GPU
      for (int k = 0; k < kNeighbours; ++k) sum = sum + weights[k] * neighbour(step, lanes, c, k);
      lanes.store(step.out(lanes.item, c, lanes.outer, j, lanes.y), scale * sum);
    }
  }
}

template <class L>
COSTVOL_LANEWISE void compute(const ConvexShares& step, const L& lanes) {
  const auto scale = static_cast<typename L::Real>(step.scale);
  for (int j = 0; j < step.factor; ++j) {
    typename L::Values weights[kNeighbours];
    typename L::Values slopes[kNeighbours] = {};
    find_weights(step, lanes, j, weights);
    for (int c = 0; c < step.channels; ++c) {
      const auto grad = scale * lanes.load(step.out(lanes.item, c, lanes.outer, j, lanes.y));
      COSTVOL_UNROLL_ON_GPU
      for (int k = 0; k < kNeighbours; ++k) {
        if (step.grad_mask) slopes[k] = slopes[k] + grad * neighbour(step, lanes, c, k);
        if (!step.shares) continue;
        const auto share = step.shares(lanes.item, c, lanes.outer, k, lanes.y);
        lanes.store(share, (j > 0 ? lanes.load(share) : lanes.all(0)) + weights[k] * grad);
      }
    }
    if (!step.grad_mask) continue;
    auto mean = lanes.all(0);
    COSTVOL_UNROLL_ON_GPU
    for (int k = 0; k < kNeighbours; ++k) mean = mean + weights[k] * slopes[k];
    COSTVOL_UNROLL_ON_GPU
    for (int k = 0; k < kNeighbours; ++k)
      lanes.store(step.grad_mask(lanes.item, k, lanes.outer, j, lanes.y),
                  weights[k] * (slopes[k] - mean));
  }
}

template <class L>
COSTVOL_LANEWISE void compute(const ConvexGradient& step, const L& lanes) {
  auto sum = lanes.all(0);
  for (int i = 0; i < step.factor; ++i) {
    COSTVOL_UNROLL_ON_GPU
    for (int k = 0; k < kNeighbours; ++k) {
      const int y = lanes.y + 1 - k / 3;
      const auto share = step.shares(lanes.item, lanes.outer, i, k, y);
      sum = sum + lanes.load(share.only_if(y >= 0 && y < step.size.height), 1 - k % 3);
    }
  }
  lanes.store(step.grad_values(lanes.item, lanes.outer, lanes.y), sum);
}

}  // namespace costvol::ops::COSTVOL_TARGET
