// Each step of a path waits for the one before, so a row's two paths run in one loop and hide each
// other's latency. Until they meet they store messages; after that they turn them into sums.
#include "kernels/stereo/aggregate.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/stereo/cpu/aggregate_memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/aggregate_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/stereo/cpu/path-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// Main memory delivers a row about as fast as it is worked through, so the next one is requested
// evenly, half during the paths and half during the winners. It goes to the second cache level,
// leaving the first to this row.
class NextRow {
 public:
  explicit NextRow(const std::uint8_t* costs) : next_(costs) {}

  HWY_INLINE void request(std::ptrdiff_t bytes) {
    for (std::ptrdiff_t k = 0; k < bytes; k += kCacheLine) prefetch_far(next_ + k);
    next_ += bytes;
  }

 private:
  const std::uint8_t* next_;
};

template <class Pitch>
HWY_INLINE void sum_row(Pitch pitch, int width, const std::uint8_t* costs, NextRow& next_row,
                        const PenaltyTable& penalties, const RowMemory& memory) {
  struct Path {
    std::uint8_t* totals;
    Bytes floor;
  };
  std::memset(memory.totals, 0, 2 * pitch);
  Path rightward{memory.totals, hn::Zero(kU8)};
  Path leftward{memory.totals + pitch, hn::Zero(kU8)};
  std::uint8_t* const all_sums = memory.sums;
  const std::uint8_t* const edges = memory.edges;

  const auto step = [&](Path& path, int x, const StepPenalties& step_penalties, auto has_met) {
    std::uint8_t* const sums = all_sums + x * pitch;
    path.floor = advance_path(
        pitch, path.totals, path.floor, step_penalties, costs + x * pitch,
        [&](std::ptrdiff_t k, Bytes cost, Bytes message) {
          hn::Store(
              has_met ? add_messages<kRowShift>(cost, message, hn::Load(kU8, sums + k)) : message,
              kU8, sums + k);
        });
  };
  const auto step_both = [&](int x, auto rightward_has_met, auto leftward_has_met) {
    next_row.request(pitch / 2);
    step(rightward, x, penalties.forward(edges[x]), rightward_has_met);
    step(leftward, width - 1 - x, penalties.backward(edges[width - x]), leftward_has_met);
  };

  int x = 0;
  for (; x < width / 2; ++x) step_both(x, std::false_type(), std::false_type());
  if (width % 2 == 1) step_both(x++, std::false_type(), std::true_type());
  for (; x < width; ++x) step_both(x, std::true_type(), std::true_type());
}

// The first lane that holds `value`. Which vector that is in cannot be predicted, so no branches.
template <class Pitch>
HWY_INLINE std::ptrdiff_t find_byte(Pitch pitch, const std::uint8_t* bytes, Bytes value) {
  std::ptrdiff_t first = pitch;
#pragma GCC unroll 4
  for (std::ptrdiff_t k = 0; k < pitch; k += kByteLanes) {
    const std::uint64_t bits = mask_bits(kU8, hn::Load(kU8, bytes + k) == value);
    const std::ptrdiff_t if_absent = -static_cast<std::ptrdiff_t>(bits == 0) & pitch;
    first = std::min(first, k + std::countr_zero(bits) + if_absent);
  }
  return first;
}

// Two loops, as each pixel's chain of steps would be too long for the core to overlap with the
// next.
template <class Pitch>
HWY_INLINE void pick_winners(Pitch pitch, int width, const RowMemory& memory, NextRow& next_row,
                             Winner* HWY_RESTRICT winners, Rivals* HWY_RESTRICT rivals) {
  const auto lowest_of = [&](const auto& vector_at) {
    Bytes lowest = vector_at(0);
#pragma GCC unroll 4
    for (std::ptrdiff_t k = kByteLanes; k < pitch; k += kByteLanes) {
      lowest = hn::Min(lowest, vector_at(k));
    }
    return lowest_byte(lowest);
  };
  const std::uint8_t* sums = memory.sums;
  for (int x = 0; x < width; ++x, sums += pitch) {
    if (x % 2 == 0) next_row.request(pitch / 2);
    const Bytes best = lowest_of([&](std::ptrdiff_t k) { return hn::Load(kU8, sums + k); });
    winners[x] =
        make_winner(hn::GetLane(best), static_cast<unsigned>(find_byte(pitch, sums, best)));
  }

  const std::uint8_t* const near_winner = memory.near_winner + pitch;
  sums = memory.sums;
  for (int x = 0; x < width; ++x, sums += pitch) {
    if (x % 2 == 0) next_row.request(pitch / 2);
    const std::ptrdiff_t winner = winners[x] & kWinnerCandidateMask;
    const Bytes other = lowest_of([&](std::ptrdiff_t k) {
      return hn::Load(kU8, sums + k) | hn::LoadU(kU8, near_winner - winner + k);
    });
    rivals[x] = make_rivals(winner > 0 ? sums[winner - 1] : kWorstCost,
                            winner + 1 < pitch ? sums[winner + 1] : kWorstCost, hn::GetLane(other));
  }
}

template <class Pitch>
void aggregate_band_with(Pitch pitch, const AggregateRowsArgs& args, int begin, int end,
                         const RowMemory memory) {
  const int width = args.costs.size.width;
  const PenaltyTable penalties(args.penalties);
  std::memset(memory.near_winner, 0, 2 * pitch + 2);
  std::memset(memory.near_winner + pitch - 1, kWorstCost, 3);

  for (int y = begin; y < end; ++y) {
    measure_edges(&args.guide(1, y), &args.guide(0, y), width - 1, memory.edges + 1);
    memory.edges[0] = memory.edges[width] = 0;
    NextRow next_row(args.costs.at(0, std::min(y + 1, args.costs.size.height - 1)));
    sum_row(pitch, width, args.costs.at(0, y), next_row, penalties, memory);
    pick_winners(pitch, width, memory, next_row, args.matches.winners.row(y),
                 args.matches.rivals.row(y));
  }
}

void aggregate_band(const AggregateRowsArgs& args, int begin, int end, Arena arena) {
  const RowMemory memory(arena, args.costs.size, args.costs.pitch);
  with_pitch(args.costs.pitch,
             [&](auto pitch) { aggregate_band_with(pitch, args, begin, end, memory); });
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(aggregate_band);

void aggregate_rows(const Cpu& cpu, const AggregateRowsArgs& args) {
  constexpr int kRowsPerTask = 6;
  const auto kernel = HWY_DYNAMIC_DISPATCH(aggregate_band);
  cpu.for_ranges(args.costs.size.height, kRowsPerTask, args.scratch,
                 bytes_for<RowMemory>(args.costs.size, args.costs.pitch),
                 [&](int begin, int end, Arena arena) { kernel(args, begin, end, arena); });
}

}  // namespace costvol::stereo
#endif
