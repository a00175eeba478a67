// The steps of seeds.h, for the lanes of either back end.

namespace costvol::flow::COSTVOL_TARGET {

COSTVOL_LANES void compute(const SampleHint& step, int cell_x, int cell_y) {
  const int x = centre_of_cell(cell_x, step.image.width);
  const int y = centre_of_cell(cell_y, step.image.height);
  const float u = step.flow.maps.u(x, y);
  const float v = step.flow.maps.v(x, y);
  // The bounds also keep offsets into the image within an int.
  const bool is_plausible = fabsf(u) <= static_cast<float>(step.image.width) &&
                            fabsf(v) <= static_cast<float>(step.image.height);
  step.hint.u(cell_x, cell_y) = is_plausible ? u : 0;
  step.hint.v(cell_x, cell_y) = is_plausible ? v : 0;
}

COSTVOL_LANES IntVector hinted_flow(const InheritSeeds& step, const Cells& at) {
  const int half_cell = (1 << step.level) / 2;
  const Ints x = smaller((at.x() << step.level) + half_cell, step.hint_size.width - 1);
  const int y = smaller((at.y << step.level) + half_cell, step.hint_size.height - 1);
  return rounded(FloatVector{gather(step.hint.u.row(y), x) * step.hint_scale,
                             gather(step.hint.v.row(y), x) * step.hint_scale});
}

COSTVOL_LANES void compute(const InheritSeeds& step, const Cells& at) {
  const Probe probe(step.pair, at);
  const auto parent = [&](int corner) {
    if (step.parent_size.width == 0) return IntVector{ints(0), ints(0)};
    const Ints x = clamped(((at.x() - 1) >> 1) + corner % 2, 0, step.parent_size.width - 1);
    const int y = clamped(((at.y - 1) >> 1) + corner / 2, 0, step.parent_size.height - 1);
    return IntVector{gather_near(step.parents.flow.u.row(y), x, x) << 1,
                     gather_near(step.parents.flow.v.row(y), x, x) << 1};
  };
  IntVector best = parent(0);
  Ints lowest = probe.cost(best);
  for (int i = 1; i < (step.hint_size.width == 0 ? 4 : 5); ++i) {
    const IntVector flow = i < 4 ? parent(i) : hinted_flow(step, at);
    const Ints cost = probe.cost(flow, differ(flow, best));
    best = where(cost < lowest, flow, best);
    lowest = smaller(cost, lowest);
  }
  write(at, step.to.flow, best);
  at.write(step.to.cost, lowest);
}

/// What ImproveSeeds lowers.
class Energy {
 public:
  COSTVOL_LANES Energy(const ImproveSeeds& step, const Cells& at) : smoothness_(step.smoothness) {
    COSTVOL_UNROLL
    for (int i = 0; i < kAround; ++i) {
      neighbours_[i] = read(at, step.from.flow, around(i).x, around(i).y);
    }
  }

  COSTVOL_LANES Ints operator()(const IntVector& flow, Ints cost) const {
    Ints roughness = ints(0);
    COSTVOL_UNROLL
    for (const IntVector& neighbour : neighbours_) {
      const Ints distance = magnitude(neighbour.u - flow.u) + magnitude(neighbour.v - flow.v);
      roughness = roughness + smaller(distance, ImproveSeeds::kSmoothLimit);
    }
    return cost * 10 + roughness * smoothness_;
  }

 private:
  IntVector neighbours_[kAround];
  int smoothness_;
};

/// A flow that is a pixel from the best is left to the look around.
COSTVOL_LANES IntMask are_apart(const IntVector& a, const IntVector& b) {
  return larger(magnitude(a.u - b.u), magnitude(a.v - b.v)) > 1;
}

COSTVOL_LANES void compute(const ImproveSeeds& step, const Cells& at) {
  const Probe probe(step.pair, at);
  const Energy energy_of(step, at);
  const IntVector start = read(at, step.from.flow);
  IntVector best = start;
  Ints best_cost = at.read(step.from.cost);
  Ints lowest = energy_of(best, best_cost);
  const auto consider = [&](const IntVector& flow, Ints cost) {
    const Ints energy = energy_of(flow, cost);
    const IntMask wins = both(energy < lowest, cost < kOutsideCost);
    best = where(wins, flow, best);
    best_cost = where(wins, cost, best_cost);
    lowest = where(wins, energy, lowest);
  };

  for (int i = 0; i < ImproveSeeds::kSources; ++i) {
    const Offset source = step.source(i);
    const IntVector flow = read(at, step.from.flow, source.x, source.y);
    const IntMask is_new = both(are_apart(flow, best), differ(flow, start));
    if (any(is_new)) consider(flow, probe.cost(flow, is_new));
  }

  const IntVector centre = best;
  IntMask is_restless = at.x() < step.size.width;
  if (step.skips_settled) {
    is_restless = either(differ(centre, start), differ(read(at, step.to.flow), start));
  }
  if (any(is_restless)) {
    Ints costs[kAround];
    probe.costs_around(centre, is_restless, costs);
    COSTVOL_UNROLL
    for (int i = 0; i < kAround; ++i) {
      consider({centre.u + around(i).x, centre.v + around(i).y}, costs[i]);
    }
  }
  write(at, step.to.flow, best);
  at.write(step.to.cost, best_cost);
}

COSTVOL_LANES void compute(const RefineSeeds& step, const Cells& at) {
  const Probe probe(step.pair, at);
  const IntVector flow = read(at, step.seeds.flow);
  const Ints cost = at.read(step.seeds.cost);
  IntMask is_distinct = cost < kOutsideCost;
  const auto fraction = [&](int dx, int dy) {
    const Ints before = probe.cost({flow.u - dx, flow.v - dy});
    const Ints after = probe.cost({flow.u + dx, flow.v + dy});
    is_distinct = both(is_distinct, cost + cost < before + after);
    const Ints higher = larger(before, after);
    const Floats offset = to_floats(before - after) / to_floats(larger(higher - cost, 1) << 1);
    // Nothing is nearer than a perfect match, however lopsided the costs around it.
    return where(both(cost > 0, higher < kOutsideCost), clamped(offset, -0.5F, 0.5F), floats(0));
  };
  const FloatVector refined{to_floats(flow.u) + fraction(1, 0), to_floats(flow.v) + fraction(0, 1)};
  write(at, step.to.flow, where(is_distinct, refined, {floats(kNoMatch), floats(kNoMatch)}));
  at.write(step.to.cost, cost);
}

COSTVOL_LANES void compute(const CrossCheck& step, const Cells& at) {
  const FloatVector flow = read(at, step.own.flow);
  const Ints x = clamped(at.x() + rounded(flow.u * (1.0F / kCellSide)), 0, step.size.width - 1);
  const Ints y = clamped(at.y + rounded(flow.v * (1.0F / kCellSide)), 0, step.size.height - 1);
  const Ints target = y * static_cast<int>(step.other.flow.u.stride) + x;
  const Floats gap_u = flow.u + gather(step.other.flow.u.data, target);
  const Floats gap_v = flow.v + gather(step.other.flow.v.data, target);
  const auto returns =
      gap_u * gap_u + gap_v * gap_v < CrossCheck::kTolerance * CrossCheck::kTolerance;
  write(at, step.to.flow, where(returns, flow, {floats(kNoMatch), floats(kNoMatch)}));
  at.write(step.to.cost, at.read(step.own.cost));
}

COSTVOL_LANES void compute(const MergeMatches& step, const Cells& at) {
  const Size image = step.flow.u.size;
  const FloatVector residual = read(at, step.residual.flow);
  const IntVector centre = centres_of(at, image);
  const Ints x = clamped(centre.u + rounded(residual.u), 0, image.width - 1);
  const Ints y = clamped(centre.v + rounded(residual.v), 0, image.height - 1);
  const Ints place = offsets_in(step.flow.u, x, y);
  const FloatVector flow{residual.u + gather(step.flow.u.data, place),
                         residual.v + gather(step.flow.v.data, place)};

  const FloatVector old_flow = read(at, step.matches.flow);
  const Ints cost = at.read(step.residual.cost);
  const Ints old_cost = at.read(step.matches.cost);
  // No match leads outside too.
  const IntMask wins =
      both(is_inside(image, centre.u + rounded(flow.u), centre.v + rounded(flow.v)),
           either(old_flow.u > kNoMatch / 2, cost < old_cost + MergeMatches::kAllowance));
  write(at, step.matches.flow, where(wins, flow, old_flow));
  at.write(step.matches.cost, where(wins, cost, old_cost));
}

}  // namespace costvol::flow::COSTVOL_TARGET
