// One step of an aggregation path, with a pixel's candidates in the lanes of one or more vectors.
#if defined(COSTVOL_PATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_PATH_INL_H
#undef COSTVOL_PATH_INL_H
#else
#define COSTVOL_PATH_INL_H
#endif

#include <array>

#include "kernels/common/cpu/simd-inl.h"
#include "kernels/stereo/aggregate.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {

using namespace costvol::HWY_NAMESPACE;

struct StepPenalties {
  Bytes rise;
  Bytes fall;
  Bytes jump;
};

/// The penalties for every edge strength.
class PenaltyTable {
 public:
  explicit PenaltyTable(const Penalties& penalties) {
    for (int edge = 0; edge < 256; ++edge) {
      const Penalties at_edge = penalties.across(edge);
      entries_[edge] = {RepeatedByte::of(at_edge.rise), RepeatedByte::of(at_edge.fall),
                        RepeatedByte::of(at_edge.jump)};
    }
  }

  HWY_INLINE StepPenalties forward(int edge) const {
    const Entry& entry = entries_[edge];
    return {entry.rise.broadcast(), entry.fall.broadcast(), entry.jump.broadcast()};
  }
  HWY_INLINE StepPenalties backward(int edge) const {
    const StepPenalties penalties = forward(edge);
    return {penalties.fall, penalties.rise, penalties.jump};
  }

 private:
  struct alignas(16) Entry {
    RepeatedByte rise, fall, jump;
  };
  std::array<Entry, 256> entries_;
};

/// Writes whole vectors, so up to kIntLanes - 1 more than `count`.
HWY_INLINE void measure_edges(const Colour* a, const Colour* b, int count, std::uint8_t* edges) {
  const hn::Rebind<std::uint8_t, decltype(kI32)> narrow;
  for (int x = 0; x < count; x += kIntLanes) {
    const Ints distances = colour_distances(load_ints(a + x), load_ints(b + x));
    hn::StoreU(hn::DemoteTo(narrow, distances), narrow, edges + x);
  }
}

/// Moves a path to its next pixel, and returns the new floor. `totals` is updated in place; all
/// zero, with a zero floor, it starts a path. `use(k, cost, message)` gets each vector's results.
///
/// Capping at the jump first lets plain additions stand in for saturating ones, which on Intel's
/// cores compete with the minima for one port.
template <class Pitch, class Use>
HWY_INLINE Bytes advance_path(Pitch pitch, std::uint8_t* HWY_RESTRICT totals, Bytes floor,
                              const StepPenalties& penalties, const std::uint8_t* costs,
                              const Use& use) {
  const auto capped = [&](std::ptrdiff_t k) {
    return hn::Min(hn::Load(kU8, totals + k) - floor, penalties.jump);
  };
  Bytes lowest = hn::Set(kU8, kWorstCost);
  Bytes previous = penalties.jump;
  Bytes current = capped(0);
#pragma GCC unroll 4
  for (std::ptrdiff_t k = 0; k < pitch; k += kByteLanes) {
    const Bytes next = k + kByteLanes < pitch ? capped(k + kByteLanes) : penalties.jump;
    const Bytes message =
        hn::Min(hn::Min(current, lanes_before(previous, current) + penalties.rise),
                lanes_after(current, next) + penalties.fall);
    const Bytes cost = hn::Load(kU8, costs + k);
    const Bytes total = hn::SaturatedAdd(cost, message);
    hn::Store(total, kU8, totals + k);
    use(k, cost, message);
    lowest = k == 0 ? total : hn::Min(lowest, total);
    previous = current;
    current = next;
  }
  return lowest_byte(lowest);
}

template <int kShift>
HWY_INLINE Bytes add_messages(Bytes cost, Bytes one_way, Bytes other_way) {
  static_assert(kShift == 1 || kShift == 2);
  const Bytes half = hn::AverageRound(one_way, other_way);
  return hn::SaturatedAdd(cost, kShift == 1 ? half : hn::AverageRound(half, hn::Zero(kU8)));
}

}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
