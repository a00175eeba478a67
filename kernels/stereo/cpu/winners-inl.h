// Picks winners and rivals, for a batch of neighbouring columns at a time. That takes three minima
// over a pixel's lanes, which cost a quarter as much when a batch shares its shuffles.
#if defined(COSTVOL_WINNERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_WINNERS_INL_H
#undef COSTVOL_WINNERS_INL_H
#else
#define COSTVOL_WINNERS_INL_H
#endif

#include <algorithm>
#include <cstring>

#include "kernels/stereo/cpu/path-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {

template <class Packing>
class SumBatch {
 public:
  static constexpr int kColumns = kBlockBytes;

  /// A vector of kWorstCost lies around each column, so every winner has two neighbours.
  SumBatch(Packing packing, std::uint8_t* memory) : packing_(packing), sums_(memory + kByteLanes) {
    std::memset(memory, kWorstCost, kByteLanes + kColumns * column_bytes());
  }

  HWY_INLINE std::uint8_t* column(int index) const { return sums_ + index * column_bytes(); }

  /// Writes the first `count` columns to (`x`, `rows[i]`) for each pixel i of the packing.
  HWY_NOINLINE void pick(const Matches& matches, int x, const int* rows, int count) const {
    const SumBatch batch = *this;  // Stores cannot change a copy, so it stays in registers.
    Winner winners[kPixels * kColumns];
    Rivals rivals[kPixels * kColumns];
    batch.find_winners(winners);
    batch.find_rivals(winners, rivals);
    for (std::ptrdiff_t i = 0; i < kPixels; ++i) {
      const auto copy = [&](int length) {
        std::memcpy(&matches.winners(x, rows[i]), winners + i * kColumns, length * sizeof(Winner));
        std::memcpy(&matches.rivals(x, rows[i]), rivals + i * kColumns, length * sizeof(Rivals));
      };
      count == kColumns ? copy(kColumns) : copy(count);  // A constant length needs no call.
    }
  }

 private:
  static constexpr int kPixels = Packing::kPixels;
  static constexpr int kLanes = Packing::kLanes;

  HWY_INLINE std::ptrdiff_t column_bytes() const { return (packing_.vectors + 1) * kByteLanes; }

  HWY_INLINE Bytes sums_at(int index, std::ptrdiff_t vector) const {
    return hn::Load(kU8, column(index) + vector * kByteLanes);
  }

  // Lane j of block i is the lowest lane that pixel i has in `lanes_of(j)`.
  template <class LanesOf>
  static HWY_INLINE Bytes minima(const LanesOf& lanes_of) {
    Bytes columns[kColumns];
#pragma GCC unroll 2
    for (int index = 0; index < kColumns; ++index) columns[index] = lanes_of(index);
    return Packing::merge_blocks(lowest_of_each(columns));
  }

  HWY_INLINE Bytes lowest_sums(std::ptrdiff_t begin, std::ptrdiff_t end) const {
    return minima([&](int index) {
      Bytes lowest = sums_at(index, begin);
      for (std::ptrdiff_t vector = begin + 1; vector < end; ++vector)
        lowest = hn::Min(lowest, sums_at(index, vector));
      return lowest;
    });
  }

  // In parts of 256 candidates, whose numbers fit a lane.
  HWY_INLINE void find_winners(Winner* winners) const {
    constexpr int kPartVectors = 256 / kLanes;
    const Bytes first_numbers = hn::Iota(kU8, 0) & hn::Set(kU8, kLanes - 1);
    std::fill_n(winners, kPixels * kColumns, ~Winner{0});
    for (std::ptrdiff_t begin = 0; begin < packing_.vectors; begin += kPartVectors) {
      const std::ptrdiff_t end = std::min<std::ptrdiff_t>(begin + kPartVectors, packing_.vectors);
      const Bytes lowest = lowest_sums(begin, end);
      const Bytes last_numbers =
          first_numbers + hn::Set(kU8, static_cast<std::uint8_t>((end - begin - 1) * kLanes));
      const Bytes places = minima([&](int index) {
        const Bytes best = repeat_lane_in_blocks(lowest, index);
        Bytes numbers = last_numbers;
        Bytes first = hn::Set(kU8, 255);
        for (std::ptrdiff_t vector = end - 1; vector >= begin; --vector) {
          first = hn::IfThenElse(sums_at(index, vector) == best, numbers, first);
          numbers = numbers - hn::Set(kU8, kLanes);
        }
        return first;
      });
      HWY_ALIGN std::uint8_t lanes[2][kByteLanes];
      hn::Store(lowest, kU8, lanes[0]);
      hn::Store(places, kU8, lanes[1]);
      for (int i = 0; i < kPixels * kColumns; i += kIntLanes) {
        const Ints found = hn::ShiftLeft<kWinnerSumShift>(load_ints(lanes[0] + i)) |
                           (load_ints(lanes[1] + i) + ints(static_cast<int>(begin * kLanes)));
        const auto best = hn::Min(hn::BitCast(kU32, found), hn::LoadU(kU32, winners + i));
        hn::StoreU(best, kU32, winners + i);
      }
    }
  }

  // Gives the sums below and above a winner in bytes 0 and 2, and puts kWorstCost in all three
  // places. The lowest of what is left is then the rival.
  static HWY_INLINE std::uint32_t strike_out(std::uint8_t* sums, std::ptrdiff_t winner) {
    std::uint32_t around = 0;
    if constexpr (kPixels == 1) {
      std::memcpy(&around, sums + winner - 1, sizeof around);
      const std::uint32_t struck = around | 0xFFFFFF;
      std::memcpy(sums + winner - 1, &struck, sizeof struck);
    } else {
      const auto at = [&](std::ptrdiff_t k) { return sums + k + (k & -kLanes) * (kPixels - 1); };
      around = *at(winner - 1) | *at(winner + 1) << 16;
      *at(winner - 1) = *at(winner) = *at(winner + 1) = kWorstCost;
    }
    return around;
  }

  HWY_INLINE void find_rivals(const Winner* winners, Rivals* rivals) const {
    for (std::ptrdiff_t pixel = 0; pixel < kPixels; ++pixel) {
#pragma GCC unroll 4
      for (int index = 0; index < kColumns; ++index) {
        const std::ptrdiff_t i = pixel * kColumns + index;
        rivals[i] = strike_out(column(index) + pixel * kLanes, winners[i] & kWinnerCandidateMask);
      }
    }
    HWY_ALIGN std::uint8_t others[kByteLanes];
    hn::Store(lowest_sums(0, packing_.vectors), kU8, others);
    for (int i = 0; i < kPixels * kColumns; i += kIntLanes) {
      const Ints around = load_ints(rivals + i);
      const Ints all = byte_of<0>(around) | hn::ShiftLeft<8>(byte_of<2>(around)) |
                       hn::ShiftLeft<16>(load_ints(others + i));
      hn::StoreU(hn::BitCast(kU32, all), kU32, rivals + i);
    }
  }

  Packing packing_;
  std::uint8_t* sums_;
};

}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
