// The steps of volume_lookup.h, for the lanes of either back end.

namespace costvol::ops::COSTVOL_TARGET {

/// A level's samples lie between its costs `first` to `first` + 2 radius + 1.
template <class Real>
struct Stretch {
  int first;
  Real fraction;
  Real per_cost;  ///< Of the volume's, in one of the level's.
};

template <class Real>
COSTVOL_LANEWISE Stretch<Real> stretch_at(Real position, int level, int radius) {
  constexpr Real kOutside = 1 << 29;
  const Real per_cost = 1 / static_cast<Real>(1 << level);
  const Real scaled = position * per_cost;
  const Real place = scaled > -kOutside ? smaller(scaled, kOutside) : -kOutside;  // Also for NaN.
  const Real whole = std::floor(place);
  return {static_cast<int>(whole) - radius, place - whole, per_cost};
}

template <class L>
COSTVOL_LANEWISE void compute(const VolumeLookup& step, const L& lanes) {
  using Real = typename L::Real;
  const auto positions = lanes.load(step.position(lanes.item, 0, lanes.y));
  for (int level = 0; level < step.levels; ++level) {
    const auto stretches = lanes.map(
        [&](int /*x*/, Real position) { return stretch_at(position, level, step.radius); },
        positions);
    const auto cost_at = [&](int i) {
      const auto pooled = [&](int x, const Stretch<Real>& stretch) {
        const int index = stretch.first + i;
        Real sum = 0;
        if (index < 0 || index >= step.depth >> level) return sum;
        for (int d = index << level; d < (index + 1) << level; ++d)
          sum += lanes.read(step.volume(lanes.item, lanes.outer, d, lanes.y), x);
        return sum * stretch.per_cost;
      };
      return lanes.map(pooled, stretches);
    };
    const auto fraction = lanes.map(
        [](int /*x*/, const Stretch<Real>& stretch) { return stretch.fraction; }, stretches);
    auto low = cost_at(0);
    for (int i = 0; i <= 2 * step.radius; ++i) {
      const auto high = cost_at(i + 1);
      lanes.store(step.out(lanes.item, level, lanes.outer, i, lanes.y),
                  (Real{1} - fraction) * low + fraction * high);
      low = high;
    }
  }
}

// Each cost is rounded once, which 16-bit types need.
template <class L>
COSTVOL_LANEWISE void compute(const VolumeLookupGradient& step, const L& lanes) {
  using Real = typename L::Real;
  const auto costs = [&](int d) { return step.volume(lanes.item, lanes.outer, d, lanes.y); };
  if (!step.accumulates) {
    for (int d = 0; d < step.depth; ++d) lanes.store(costs(d), lanes.all(0));
  }
  const int samples = 2 * step.radius + 1;
  const auto add_to_pixel = [&](int x, Real position) {
    const auto slope_at = [&](int level, int d) {
      const Stretch<Real> stretch = stretch_at(position, level, step.radius);
      const int i = (d >> level) - stretch.first;
      if (i < 0 || i > samples || d >> level >= step.depth >> level) return Real{0};
      const auto grad = [&](int sample) {
        return lanes.read(step.out(lanes.item, level, lanes.outer, sample, lanes.y), x);
      };
      return ((i < samples ? (1 - stretch.fraction) * grad(i) : 0) +
              (i > 0 ? stretch.fraction * grad(i - 1) : 0)) *
             stretch.per_cost;
    };
    // The coarsest level's stretch holds all the others. A level's slope lasts for 2^level costs.
    const int top = step.levels - 1;
    const std::int64_t first = stretch_at(position, top, step.radius).first;
    const auto cost_of = [&](std::int64_t index) {
      return static_cast<int>(clamped<std::int64_t>(index * (1 << top), 0, step.depth));
    };
    Real sums[kMaxVolumeLevels + 1];
    sums[step.levels] = 0;
    for (int d = cost_of(first), end = cost_of(first + samples + 1); d < end; ++d) {
      int level = 0;
      while (level < top && (d >> level & 1) == 0) ++level;
      for (; level >= 0; --level) sums[level] = sums[level + 1] + slope_at(level, d);
      lanes.write(costs(d), x, lanes.read(costs(d), x) + sums[0]);
    }
  };
  lanes.each(add_to_pixel, lanes.load(step.position(lanes.item, 0, lanes.y)));
}

}  // namespace costvol::ops::COSTVOL_TARGET
