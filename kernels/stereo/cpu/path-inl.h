// One step of an aggregation path. Lanes are candidates: of one pixel where those fill whole
// vectors, and otherwise of an independent pixel in each 16-byte block.
#if defined(COSTVOL_PATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_PATH_INL_H
#undef COSTVOL_PATH_INL_H
#else
#define COSTVOL_PATH_INL_H
#endif

#include "kernels/common/cpu/blocks-inl.h"
#include "kernels/stereo/cpu/penalty_table.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {

using namespace costvol::HWY_NAMESPACE;

struct StepPenalties {
  Bytes rise;
  Bytes fall;
  Bytes jump;

  HWY_INLINE StepPenalties reversed() const { return {fall, rise, jump}; }
};

/// A pixel fills `vectors`, which is a constant where loops should unroll.
template <class Count>
struct OnePixel {
  static constexpr int kPixels = 1;
  static constexpr int kLanes = kByteLanes;
  Count vectors;

  HWY_INLINE std::ptrdiff_t pitch() const { return vectors * kLanes; }

  /// `address(i)` is that of pixel i's lanes.
  template <class Address>
  static HWY_INLINE Bytes load(const Address& address) {
    return hn::Load(kU8, address(0));
  }
  static HWY_INLINE Bytes before(Bytes previous, Bytes own) { return lanes_before(previous, own); }
  static HWY_INLINE Bytes after(Bytes own, Bytes next) { return lanes_after(own, next); }
  static HWY_INLINE Bytes lowest(Bytes values) { return lowest_byte(values); }
  /// Joins what each block has found for a pixel.
  static HWY_INLINE Bytes merge_blocks(Bytes minima) { return lowest_across_blocks(minima); }

  template <class Edge>
  static HWY_INLINE StepPenalties penalties(const PenaltyTable& table, const Edge& edge) {
    const PenaltyTable::Entry& entry = table[edge(0)];
    const auto repeated = [](std::uint32_t bits) { return hn::BitCast(kU8, hn::Set(kU32, bits)); };
    return {repeated(entry.rise), repeated(entry.fall), repeated(entry.jump)};
  }
};

#if HWY_TARGET != HWY_SCALAR
/// Each block has a pixel of its own, so any multiple of 16 candidates leaves no lane idle.
struct PixelPerBlock {
  static constexpr int kPixels = kBlocks;
  static constexpr int kLanes = kBlockBytes;
  std::ptrdiff_t vectors;

  HWY_INLINE std::ptrdiff_t pitch() const { return vectors * kLanes; }

  template <class Address>
  static HWY_INLINE Bytes load(const Address& address) {
    return load_blocks(kU8, address);
  }
  static HWY_INLINE Bytes before(Bytes previous, Bytes own) {
    return hn::CombineShiftRightBytes<kBlockBytes - 1>(kU8, own, previous);
  }
  static HWY_INLINE Bytes after(Bytes own, Bytes next) {
    return hn::CombineShiftRightBytes<1>(kU8, next, own);
  }
  static HWY_INLINE Bytes lowest(Bytes values) { return lowest_in_blocks(values); }
  static HWY_INLINE Bytes merge_blocks(Bytes minima) { return minima; }

  template <class Edge>
  static HWY_INLINE StepPenalties penalties(const PenaltyTable& table, const Edge& edge) {
    const auto entries = hn::BitCast(
        kU32, load([&](int i) { return reinterpret_cast<const std::uint8_t*>(&table[edge(i)]); }));
    return {hn::BitCast(kU8, hn::Broadcast<0>(entries)),
            hn::BitCast(kU8, hn::Broadcast<1>(entries)),
            hn::BitCast(kU8, hn::Broadcast<2>(entries))};
  }
};
#endif

/// Calls `work(packing)` for `pixels` in each vector. One alone has at least `kLeastVectors`.
template <int kLeastVectors, class Work>
HWY_INLINE void with_packing(int pitch, [[maybe_unused]] int pixels, const Work& work) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kBlocks > 1) {
    if (pixels > 1) return work(PixelPerBlock{pitch / kBlockBytes});
  }
#endif
  with_vector_count<kLeastVectors>(
      pitch, [&]<class Count>(Count vectors) { work(OnePixel<Count>{vectors}); });
}

/// Writes whole vectors, so up to kIntLanes - 1 more than `count`.
HWY_INLINE void measure_edges(const Colour* a, const Colour* b, int count, std::uint8_t* edges) {
  const hn::Rebind<std::uint8_t, decltype(kI32)> narrow;
  for (int x = 0; x < count; x += kIntLanes) {
    const Ints distances = colour_distances(load_ints(a + x), load_ints(b + x));
    hn::StoreU(hn::DemoteTo(narrow, distances), narrow, edges + x);
  }
}

/// Moves paths to their next pixels, and returns the new floors. `totals` is updated in place; all
/// zero, with zero floors, it starts them. `pixel(i)` is the address of path i's costs, and
/// `use(vector, cost, message)` gets each vector's results.
///
/// Capping at the jump first lets plain additions stand in for saturating ones, which on Intel's
/// cores compete with the minima for one port.
template <class Packing, class Pixel, class Use>
HWY_INLINE Bytes advance_paths(Packing packing, std::uint8_t* HWY_RESTRICT totals, Bytes floor,
                               const StepPenalties& penalties, const Pixel& pixel, const Use& use) {
  const auto capped = [&](std::ptrdiff_t vector) {
    return hn::Min(hn::Load(kU8, totals + vector * kByteLanes) - floor, penalties.jump);
  };
  Bytes lowest = hn::Set(kU8, kWorstCost);
  Bytes previous = penalties.jump;
  Bytes current = capped(0);
  const auto advance = [&](std::ptrdiff_t vector, Bytes next) {
    const Bytes message =
        hn::Min(hn::Min(current, Packing::before(previous, current) + penalties.rise),
                Packing::after(current, next) + penalties.fall);
    const Bytes cost = Packing::load([&](int i) { return pixel(i) + vector * Packing::kLanes; });
    const Bytes total = hn::SaturatedAdd(cost, message);
    hn::Store(total, kU8, totals + vector * kByteLanes);
    use(vector, cost, message);
    lowest = hn::Min(lowest, total);
    previous = current;
    current = next;
  };
  const std::ptrdiff_t last = packing.vectors - 1;
  for (std::ptrdiff_t vector = 0; vector < last; ++vector) advance(vector, capped(vector + 1));
  advance(last, penalties.jump);
  return Packing::lowest(lowest);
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
