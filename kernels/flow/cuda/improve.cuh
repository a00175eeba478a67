// ImproveSeeds with a team of eight threads for each seed. One thread alone would wait for memory
// sixteen times in a row, on levels too small to hide that. A team measures the other seeds' flows
// at once, settles them in order, and then measures the pixels around the best at once.
#pragma once

#include <climits>

#include "kernels/flow/cuda/lane_steps.cuh"

namespace costvol::flow::on_gpu {

inline constexpr int kTeam = 8;
static_assert(kTeam == ImproveSeeds::kSources && kTeam == kAround);

struct Trial {
  IntVector flow;
  int cost;
  int energy;

  __device__ Trial of_member(int member) const {
    const auto from = [&](int value) { return __shfl_sync(kAllLanes, value, member, kTeam); };
    return {{from(flow.u), from(flow.v)}, from(cost), from(energy)};
  }
};

/// The whole warp must call it. A team beyond the row repeats the last seed, and `writes` nothing.
__device__ inline void improve_as_team(const ImproveSeeds& step, const Cells& at, bool writes) {
  const int member = lane_index() % kTeam;
  const Probe probe(step.pair, at);
  const Energy energy_of(step, at);
  const auto measure = [&](const IntVector& flow, bool is_wanted) {
    const int cost = probe.cost(flow, is_wanted);
    return Trial{flow, cost, cost < kOutsideCost ? energy_of(flow, cost) : INT_MAX};
  };

  const IntVector start = read(at, step.from.flow);
  const bool has_moved = !step.skips_settled || differ(read(at, step.to.flow), start);
  Trial best{start, at.read(step.from.cost), 0};
  best.energy = energy_of(start, best.cost);

  const IntVector offered = read(at, step.from.flow, step.source(member).x, step.source(member).y);
  const Trial own = measure(offered, differ(offered, start));
  if (__any_sync(kAllLanes, own.energy < best.energy)) {
#pragma unroll
    for (int i = 0; i < kTeam; ++i) {
      const Trial other = own.of_member(i);
      if (other.energy < best.energy && are_apart(other.flow, best.flow)) best = other;
    }
  }

  const IntVector centre = best.flow;
  const IntVector seed = centres_of(at, step.pair.image);
  const bool looks_around = (has_moved || differ(centre, start)) &&
                            is_inside(step.pair.image, seed.u + centre.u, seed.v + centre.v);
  if (__any_sync(kAllLanes, looks_around)) {
    const Trial near =
        measure({centre.u + around(member).x, centre.v + around(member).y}, looks_around);
    // The member comes below the energy, so that the first of equals wins.
    int rank = min(near.energy, best.energy) * kTeam + member;
#pragma unroll
    for (int distance = 1; distance < kTeam; distance *= 2)
      rank = min(rank, __shfl_xor_sync(kAllLanes, rank, distance));
    const Trial lowest = near.of_member(rank % kTeam);
    if (lowest.energy < best.energy) best = lowest;
  }
  if (member > 0 || !writes) return;
  write(at, step.to.flow, best.flow);
  at.write(step.to.cost, best.cost);
}

}  // namespace costvol::flow::on_gpu
