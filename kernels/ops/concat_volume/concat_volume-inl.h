// The steps of concat_volume.h, for the lanes of either back end.

namespace costvol::ops::COSTVOL_TARGET {

template <class L>
COSTVOL_LANEWISE void compute(const ConcatVolume& step, const L& lanes) {
  const auto features = step.features(lanes.item, lanes.outer, lanes.y);
  for (int d = 0; d < step.disparities; ++d) {
    lanes.store(step.volume(lanes.item, lanes.outer, d, lanes.y),
                lanes.load(features.within(step.columns_at(d)), -step.shift_at(d)));
  }
}

template <class L>
COSTVOL_LANEWISE void compute(const ConcatGradient& step, const L& lanes) {
  auto sum = lanes.all(0);
  for (int d = 0; d < step.disparities; ++d) {
    const auto row = step.volume(lanes.item, lanes.outer, d, lanes.y);
    sum = sum + lanes.load(row.within(step.columns_at(d)), step.shift_at(d));
  }
  lanes.store(step.features(lanes.item, lanes.outer, lanes.y), sum);
}

}  // namespace costvol::ops::COSTVOL_TARGET
