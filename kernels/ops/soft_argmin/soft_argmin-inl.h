// The steps of soft_argmin.h that both back ends share.

namespace costvol::ops::COSTVOL_TARGET {

/// A GPU has their loads in flight together.
inline constexpr int kLogitsAtOnce = 8;

/// Calls `visit(first d, logits)` for each batch. Those beyond the depth weigh nothing.
template <class L, class Visit>
COSTVOL_LANEWISE void for_logits(const Argmin& step, const L& lanes, const Visit& visit) {
  const auto sign = static_cast<typename L::Real>(step.sign);
  for (int first = 0; first < step.depth.from; first += kLogitsAtOnce) {
    typename L::Values logits[kLogitsAtOnce];
    COSTVOL_UNROLL_ON_GPU
    for (int i = 0; i < kLogitsAtOnce; ++i) {
      logits[i] = first + i < step.depth.from
                      ? lanes.load(step.cost(lanes.item, first + i, lanes.y))
                      : lanes.all(-sign * INFINITY);
    }
    COSTVOL_UNROLL_ON_GPU
    for (auto& logit : logits) logit = sign * logit;
    visit(first, logits);
  }
}

template <class L>
COSTVOL_LANEWISE auto value_at(const Argmin& step, const L& lanes, int d) {
  if (!step.values) return lanes.all(static_cast<typename L::Real>(d));
  const auto row = step.values(lanes.item, smaller(d, step.depth.from - 1), lanes.y);
  return row.stride == 0 ? lanes.all(lanes.read(row, 0)) : lanes.load(row);
}

template <class L>
COSTVOL_LANEWISE void compute(const PlainArgmin& step, const L& lanes) {
  using Values = typename L::Values;
  Values highest = lanes.all(kLowestLogit<typename L::Real>);
  Values sum = lanes.all(0);
  Values mean = lanes.all(0);
  for_logits(step, lanes, [&](int first, const Values(&logits)[kLogitsAtOnce]) {
    const Values before = highest;
    COSTVOL_UNROLL_ON_GPU
    for (const Values& logit : logits) highest = maximum(highest, logit);
    const Values fading = falling_exp(before - highest);
    sum = fading * sum;
    mean = fading * mean;
    COSTVOL_UNROLL_ON_GPU
    for (int i = 0; i < kLogitsAtOnce; ++i) {
      const Values weight = falling_exp(logits[i] - highest);
      sum = sum + weight;
      mean = mean + weight * value_at(step, lanes, first + i);
    }
  });
  mean = mean / sum;
  const auto out = step.out(lanes.item, 0, lanes.y);
  if (!step.grad_cost) return lanes.store(out, mean);

  const Values grad = static_cast<typename L::Real>(step.sign) * lanes.load(out) / sum;
  for_logits(step, lanes, [&](int first, const Values(&logits)[kLogitsAtOnce]) {
    COSTVOL_UNROLL_ON_GPU
    for (int i = 0; i < kLogitsAtOnce; ++i) {
      if (first + i >= step.depth.from) continue;
      lanes.store(
          step.grad_cost(lanes.item, first + i, lanes.y),
          grad * falling_exp(logits[i] - highest) * (value_at(step, lanes, first + i) - mean));
    }
  });
}

template <class L>
COSTVOL_LANEWISE void compute(const ClearArgminSums& step, const L& lanes) {
  for (int d = 0; d < step.depth.from; ++d)
    lanes.store(step.sums(lanes.item, d, lanes.y), lanes.all(0));
}

template <class L>
COSTVOL_LANEWISE void compute(const NarrowArgminSums& step, const L& lanes) {
  lanes.store(step.grad_cost(lanes.item, lanes.outer, lanes.y),
              lanes.load(step.sums(lanes.item, lanes.outer, lanes.y)));
}

}  // namespace costvol::ops::COSTVOL_TARGET
