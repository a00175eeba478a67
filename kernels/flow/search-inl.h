// The steps of search.h, for the lanes of either back end.

namespace costvol::flow::COSTVOL_TARGET {

COSTVOL_LANES void compute(const ExpandFeatures& step, int x, int y) {
  const auto gradient = [&](const SplitRaster<Feature>& features) {
    const int feature =
        features(smaller(x, features.size.width - 1), smaller(y, features.size.height - 1));
    return Offset{(feature & 255) - 128, (feature >> 8) - 128};
  };
  const auto write = [&](int channel, int own, int other) {
    step.own(x, channel * step.size.height + y) = static_cast<float>(own);
    step.other(x, channel * step.size.height + y) = static_cast<float>(other);
  };
  const Offset own = gradient(step.pair.own);
  const Offset other = gradient(step.pair.other);
  const bool multiplies = step.pair.cost == MatchingCost::multiply;
  write(0, multiplies ? -2 * own.x : own.x, other.x);
  write(1, multiplies ? -2 * own.y : own.y, other.y);
  if (!multiplies) return;
  write(2, own.x * own.x + own.y * own.y, 1);
  write(3, 1, other.x * other.x + other.y * other.y);
}

COSTVOL_LANES void compute(const ScanVolume& step, int cell_x, int cell_y) {
  const int x = cell_x * kCellSide + kCellCentre;
  const int y = cell_y * kCellSide + kCellCentre;
  const int side = step.window.side();
  const float* const entries = step.volume + std::int64_t{cell_y} * step.size.width + cell_x;
  int best = step.first_row == 0 ? Find::kNothing : step.finds(cell_x, cell_y);
  for (int row = 0; row < step.rows; ++row) {
    const int v = step.window.displacement(step.first_row + row);
    for (int column = 0; column < side; ++column) {
      const int u = step.window.displacement(column);
      if (!step.pair.image.contains(x + u, y + v)) continue;
      const auto raw = static_cast<int>(entries[(row * side + column) * step.size.area()]);
      const int cost = step.pair.cost == MatchingCost::multiply
                           ? scaled_cost<MatchingCost::multiply>(raw)
                           : scaled_cost<MatchingCost::subtract>(raw);
      best = smaller(best, Find::pack(cost, u, v));
    }
  }
  step.finds(cell_x, cell_y) = best;
}

COSTVOL_LANES void compute(const AdoptFinds& step, const Cells& at) {
  const Ints find = at.read(step.finds);
  IntVector flow{(find & Find::kMask) - Find::kBias,
                 ((find >> Find::kBits) & Find::kMask) - Find::kBias};
  const Ints old_cost = at.read(step.seeds.cost);
  const Probe probe(step.pair, at);
  const IntMask has_find = old_cost > step.window.good_cost;
  Ints cost = probe.cost(flow, has_find);
  if (step.window.step > 1 && any(has_find)) {
    const IntVector centre = flow;
    Ints costs[kAround];
    probe.costs_around(centre, has_find, costs);
    COSTVOL_UNROLL
    for (int i = 0; i < kAround; ++i) {
      flow =
          where(costs[i] < cost, IntVector{centre.u + around(i).x, centre.v + around(i).y}, flow);
      cost = smaller(costs[i], cost);
    }
  }
  const IntMask wins = cost * 100 < old_cost * step.window.winning_percent;
  write(at, step.seeds.flow, where(wins, flow, read(at, step.seeds.flow)));
  at.write(step.seeds.cost, where(wins, cost, old_cost));
}

}  // namespace costvol::flow::COSTVOL_TARGET
