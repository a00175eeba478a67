// A thread takes a narrow strip. On the way down it makes the costs and keeps them with their
// messages; on the way up it finds both still cached. Only the sums go to main memory, once.
// Pixels that share a vector come from neighbouring columns.
#include "kernels/stereo/aggregate.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/common/cpu/uncached_copy.h"
#include "kernels/stereo/cpu/aggregate_memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/aggregate_columns.cpp"
#include <hwy/foreach_target.h>

#include "kernels/stereo/cpu/path-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// A strip's paths. `advance` moves them all on by a row, and gives `use` the offset of each pixel
// in that row, and then what `advance_paths` gives.
template <class Packing>
class StripPaths {
 public:
  StripPaths(Packing packing, int columns, std::uint8_t* totals)
      : packing_(packing), columns_(columns), totals_(totals) {
    std::memset(totals, 0, round_up(columns, Packing::kPixels) * packing.pitch());
    for (Bytes& floor : floors_) floor = hn::Zero(kU8);
  }

  template <class PenaltiesAt, class Use>
  HWY_INLINE void advance(const std::uint8_t* costs, const PenaltiesAt& penalties_at,
                          const Use& use) {
    const std::ptrdiff_t pitch = packing_.pitch();
    for (int x = 0; x < columns_; x += Packing::kPixels) {
      const std::ptrdiff_t pixel = x * pitch;
      floors_[x] = advance_paths(
          packing_, totals_ + pixel, floors_[x], penalties_at(x),
          [&](int i) { return costs + pixel + i * pitch; },
          [&](std::ptrdiff_t vector, Bytes cost, Bytes message) {
            use(pixel, vector, cost, message);
          });
    }
  }

 private:
  Packing packing_;
  int columns_;
  std::uint8_t* totals_;
  Bytes floors_[kStripColumns];
};

// A pixel's totals were stored a whole row ago. So where they lie side by side, unaligned loads
// give its neighbours without a shuffle, and the row's floors are found together.
template <class Count>
class StripPaths<OnePixel<Count>> {
 public:
  StripPaths(OnePixel<Count> packing, int columns, std::uint8_t* totals)
      : packing_(packing),
        columns_(columns),
        old_totals_(totals + kByteLanes),
        new_totals_(old_totals_ + columns * stride()) {
    std::memset(totals, kWorstCost, kByteLanes + 2 * columns * stride());
    for (int x = 0; x < columns; ++x) std::memset(old_totals_ + x * stride(), 0, packing.pitch());
  }

  template <class PenaltiesAt, class Use>
  HWY_INLINE void advance(const std::uint8_t* costs, const PenaltiesAt& penalties_at,
                          const Use& use) {
    const std::ptrdiff_t pitch = packing_.pitch();
    const std::uint8_t* from = old_totals_;
    std::uint8_t* to = new_totals_;
    Bytes lowest[kStripColumns];
    for (int x = 0, columns = columns_; x < columns; ++x, from += stride(), to += stride()) {
      const auto [rise, fall, jump] = penalties_at(x);
      const Bytes floor = hn::Set(kU8, floors_[x]);
      Bytes least = hn::Set(kU8, kWorstCost);
      for (std::ptrdiff_t k = 0; k < pitch; k += kByteLanes) {
        const Bytes stepped = hn::Min(hn::SaturatedAdd(hn::LoadU(kU8, from + k - 1), rise),
                                      hn::SaturatedAdd(hn::LoadU(kU8, from + k + 1), fall));
        const Bytes message = hn::Min(hn::Min(stepped, hn::Load(kU8, from + k)) - floor, jump);
        const Bytes cost = hn::Load(kU8, costs + x * pitch + k);
        const Bytes total = hn::SaturatedAdd(cost, message);
        hn::Store(total, kU8, to + k);
        use(x * pitch, k / kByteLanes, cost, message);
        least = k == 0 ? total : hn::Min(least, total);
      }
      lowest[x] = least;
    }
    for (int x = columns_; x < kStripColumns; ++x) lowest[x] = hn::Zero(kU8);
    for (int x = 0; x < kStripColumns; x += kBlockBytes)
      hn::Store(lowest_across_blocks(lowest_of_each(lowest + x)), kU8, floors_ + x);
    std::swap(old_totals_, new_totals_);
  }

 private:
  // A vector of kWorstCost lies around each pixel.
  HWY_INLINE std::ptrdiff_t stride() const { return packing_.pitch() + kByteLanes; }

  OnePixel<Count> packing_;
  int columns_;
  std::uint8_t* old_totals_;
  std::uint8_t* new_totals_;
  HWY_ALIGN std::uint8_t floors_[larger(kStripColumns, kByteLanes)] = {};
};

struct Strip {
  int first_column;
  int columns;
};

template <class Packing>
void aggregate_strip_with(Packing packing, const AggregateColumnsArgs& args,
                          const PenaltyTable& penalties, Strip strip, const StripMemory memory) {
  constexpr int kPixels = Packing::kPixels;
  const int height = args.sums.size.height;
  const std::ptrdiff_t pitch = packing.pitch();
  const std::ptrdiff_t row_bytes = memory.row_bytes;
  const auto edges_above = [&](int y) { return memory.edges + std::ptrdiff_t{y} * kStripColumns; };
  const auto guide_row = [&](int y) {
    return &args.guide(strip.first_column, std::clamp(y, 0, height - 1));
  };
  const auto penalties_above = [&](int x, int y) {
    return Packing::penalties(penalties, [&](int i) { return edges_above(y)[x + i]; });
  };

  StripPaths<Packing> downward(packing, strip.columns, memory.totals);
  for (int y = 0; y < height; ++y) {
    std::uint8_t* const costs = memory.costs + y * row_bytes;
    std::uint8_t* const messages = memory.messages + y * row_bytes;
    hwy::Prefetch(guide_row(y + 2));
    hwy::Prefetch(guide_row(y + 2) + strip.columns - 1);
    measure_edges(guide_row(y), guide_row(y - 1), strip.columns, edges_above(y));
    args.cost->fill(
        {strip.first_column, strip.columns, y, static_cast<int>(pitch), costs, memory.cost_state});
    downward.advance(
        costs, [&](int x) { return penalties_above(x, y); },
        [&](std::ptrdiff_t pixel, std::ptrdiff_t vector, Bytes /*cost*/, Bytes down) {
          hn::Store(down, kU8, messages + pixel + vector * kByteLanes);
        });
  }

  StripPaths<Packing> upward(packing, strip.columns, memory.totals);
  std::memset(edges_above(height), 0, kStripColumns);
  for (int y = height - 1; y >= 0; --y) {
    const std::uint8_t* const costs = memory.costs + y * row_bytes;
    const std::uint8_t* const messages = memory.messages + y * row_bytes;
    std::uint8_t* const sums = args.sums.at(strip.first_column, y);
    const std::ptrdiff_t ahead = y > 0 ? -row_bytes : 0;
    upward.advance(
        costs, [&](int x) { return penalties_above(x, y + 1).reversed(); },
        [&](std::ptrdiff_t pixel, std::ptrdiff_t vector, Bytes cost, Bytes up) {
          const std::ptrdiff_t offset = pixel + vector * kByteLanes;
          if (vector * kByteLanes % kCacheLine == 0) {
            prefetch_far(costs + ahead + offset);
            prefetch_far(messages + ahead + offset);
          }
          const Bytes sum = add_messages<kColumnShift>(cost, hn::Load(kU8, messages + offset), up);
          if constexpr (kPixels == 1) {
            hn::Stream(sum, kU8, sums + offset);
          } else {
            store_blocks(sum, kU8, [&](int i) {
              return memory.sums + pixel + i * pitch + vector * Packing::kLanes;
            });
          }
        });
    if (kPixels > 1) uncached_copy(sums, memory.sums, strip.columns * pitch);
  }
  finish_uncached_copies();
}

void aggregate_strip(const AggregateColumnsArgs& args, const PenaltyTable& penalties, int begin,
                     int end, const StripMemory& memory) {
  with_packing<1>(args.sums.pitch, columns_per_vector(args.sums.pitch, kByteLanes),
                  [&](auto packing) {
                    aggregate_strip_with(packing, args, penalties, {begin, end - begin}, memory);
                  });
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {
namespace {

// Narrower strips reach more threads, and tall ones then still fit a core's own cache.
int strip_columns(const Cpu& cpu, const AggregateColumnsArgs& args) {
  constexpr std::int64_t kCacheBytes = 2 << 20;
  const auto [width, height] = args.sums.size;
  const bool fits = std::int64_t{2} * kStripColumns * height * args.sums.pitch <= kCacheBytes;
  const int most = fits || !args.cost->suits_narrow_strips() ? kStripColumns : kStripColumns / 2;
  // Four pixels are whole cache lines, and whole vectors.
  return std::min(width, round_up(cpu.even_grain(width, most), 4));
}

}  // namespace

HWY_EXPORT(aggregate_strip);

void aggregate_columns(const Cpu& cpu, const AggregateColumnsArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(aggregate_strip);
  const PenaltyTable penalties(args.penalties);
  const int width = args.sums.size.width;
  const int pitch = args.sums.pitch;
  const int pixels = columns_per_vector(pitch, vector_bytes(cpu));
  const Size strip{strip_columns(cpu, args), args.sums.size.height};
  cpu.for_ranges(width, strip.width, args.scratch, bytes_for<StripMemory>(strip, pitch, pixels),
                 [&](int begin, int end, Arena arena) {
                   kernel(args, penalties, begin, end, StripMemory(arena, strip, pitch, pixels));
                 });
}

std::int64_t aggregation_bytes_per_thread(Size size, int pitch) {
  constexpr int kMostPixels = kMaxLanes / 16;  // So a larger pitch never needs less.
  const Size strip{std::min(size.width, kStripColumns), size.height};
  return std::max(bytes_for<StripMemory>(strip, pitch, kMostPixels),
                  bytes_for<RowMemory>(size.width, pitch, kMostPixels));
}

}  // namespace costvol::stereo
#endif
