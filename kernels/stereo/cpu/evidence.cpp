#include "kernels/stereo/evidence.h"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/evidence.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr int kPairWidth = 2 * kCellSide;
// Their windows cover one more, which makes whole vectors.
constexpr int kPairsAtOnce = 47;

// A lane gets the distances of a pair's 16 pixels in two rows to those a period further on. Beyond
// `pixels`, no more than a vector is read.
HWY_INLINE Ints measure_pairs(const Gradient* upper, const Gradient* lower, int period,
                              [[maybe_unused]] int pixels) {
#if HWY_TARGET == HWY_SCALAR
  int sum = 0;
  for (int x = 0; x < kPairWidth; ++x)
    sum += magnitude(upper[x] - upper[x + period]) + magnitude(lower[x] - lower[x + period]);
  return ints(sum);
#else
  const auto eights = [&](int vector) {
    const int x = vector * kByteLanes < pixels ? vector * kByteLanes : 0;
    const auto in = [&](const Gradient* line) {
      return distances_of_eight(hn::LoadU(kU8, line + x), hn::LoadU(kU8, line + x + period));
    };
    return hn::BitCast(kI32, in(upper) + in(lower));
  };
  const Ints low = hn::ConcatEven(kI32, eights(1), eights(0));
  const Ints high = hn::ConcatEven(kI32, eights(3), eights(2));
  return hn::ConcatEven(kI32, high, low) + hn::ConcatOdd(kI32, high, low);
#endif
}

// Whether some pairs' windows repeat. Lanes are pairs, and a window is as wide as two.
class Repeats {
 public:
  static_assert(kRepeatWidth == 2 * kPairWidth);

  Repeats(const EvidenceArgs& args, int row, int first_pair, int pairs) : first_pair_(first_pair) {
    const int periods = args.periods();
    HWY_ALIGN int halves[kLongestPeriod][kPairsAtOnce + 1 + kIntLanes];
    for (int period = 1; period <= periods; ++period) {
      const Gradient* const upper = args.repeat_window(first_pair, row, 0, period);
      const Gradient* const lower = args.repeat_window(first_pair, row, 1, period);
      int* const sums = halves[period - 1];
      sums[round_up(pairs, kIntLanes)] = 0;
      for (int i = 0; i <= pairs; i += kIntLanes) {
        const int x = i * kPairWidth;
        hn::StoreU(measure_pairs(upper + x, lower + x, period, (pairs + 1) * kPairWidth - x), kI32,
                   sums + i);
      }
    }
    for (int i = 0; i < pairs; i += kIntLanes) {
      Ints highest = ints(0);
      Ints found = ints(0);
      for (int period = 0; period < periods; ++period) {
        const Ints mismatch = load_ints(halves[period] + i) + load_ints(halves[period] + i + 1);
        highest = hn::Max(highest, mismatch);
        const Ints padded = mismatch + ints(kLeastMismatch);
        found =
            found | hn::VecFromMask(kI32, hn::ShiftLeft<3>(padded) + padded < highest + highest);
      }
      hn::StoreU(found, kI32, found_ + i);
    }
  }

  bool at(int pair) const { return found_[pair - first_pair_] != 0; }

 private:
  int found_[kPairsAtOnce + 1] = {};
  int first_pair_;
};

// For each of two cells' columns.
struct ColumnSums {
  HWY_ALIGN int count[2 * kCellSide];
  HWY_ALIGN int sum[2 * kCellSide];
  HWY_ALIGN int squared_sums[2 * kCellSide];
  HWY_ALIGN int squared_differences[2 * kCellSide];

  GradientSums of_cell(int cell) const {
    const auto total = [&](const int* columns) {
      return std::reduce(columns + cell * kCellSide, columns + (cell + 1) * kCellSide);
    };
    return {total(count), total(sum), total(squared_sums), total(squared_differences)};
  }
};

HWY_INLINE void sum_columns(const EvidenceArgs& args, int x, int row, ColumnSums& out) {
  const auto [width, height] = args.size;
  Ints count = ints(0);
  Ints sum = ints(0);
  Ints squared_sums = ints(0);
  Ints squared_differences = ints(0);
  for (int y = row * kCellSide + 1; y < std::min((row + 1) * kCellSide, height); y += 2) {
    const int step = args.witness_step(y);
    const Ints predicted = hn::ShiftRight<1>(load_ints(&args.disparity(x, y - step)) +
                                             load_ints(&args.disparity(x, y + step)));
    const Ints match =
        columns_from(x) - hn::ShiftRight<kSubpixelBits>(predicted + ints(kOnePixel / 2));
    const Ints inside_match = hn::Clamp(match, ints(0), ints(width - 1));
    const IntMask counts = hn::And(match == inside_match, columns_from(x) < ints(width));
    const Ints own = load_ints(&args.gradients.own(x, y));
    const Ints other = byte_of<0>(hn::GatherOffset(
        kI32, reinterpret_cast<const std::int32_t*>(args.gradients.other.row(y)), inside_match));
    const Ints both = hn::IfThenElseZero(counts, own + other - ints(256));
    const Ints difference = hn::IfThenElseZero(counts, own - other);
    count = count + hn::IfThenElseZero(counts, ints(1));
    sum = sum + both;
    squared_sums = squared_sums + both * both;
    squared_differences = squared_differences + difference * difference;
  }
  const int column = x % (2 * kCellSide);
  hn::Store(count, kI32, out.count + column);
  hn::Store(sum, kI32, out.sum + column);
  hn::Store(squared_sums, kI32, out.squared_sums + column);
  hn::Store(squared_differences, kI32, out.squared_differences + column);
}

void gather_row(const EvidenceArgs& given, int row) {
  const EvidenceArgs args = given;  // Stores cannot change a copy, so it stays in registers.
  const int cells = cells_for(args.size).width;
  const int pairs = divide_up(cells, 2);
  for (int begin = 0; begin < pairs; begin += kPairsAtOnce) {
    const int end = std::min(begin + kPairsAtOnce, pairs);
    const int first = args.window_pair(begin);
    const Repeats repeats(args, row, first, args.window_pair(end - 1) - first + 1);
    for (int pair = begin; pair < end; ++pair) {
      ColumnSums sums;
      for (int i = 0; i < kPairWidth; i += kIntLanes)
        sum_columns(args, pair * kPairWidth + i, row, sums);
      for (int i = 0; i < std::min(2, cells - 2 * pair); ++i)
        args.store(2 * pair + i, row, sums.of_cell(i), repeats.at(args.window_pair(pair)));
    }
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(gather_row);

void gather_evidence(const Cpu& cpu, const EvidenceArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(gather_row);
  cpu.for_ranges(cells_for(args.size).height, 1, [&](int row, int /*end*/) { kernel(args, row); });
}

}  // namespace costvol::stereo
#endif
