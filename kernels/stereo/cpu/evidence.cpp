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
constexpr int kPairsAtOnce = 32;

// Each 8 pixels' distances to those a period further on, at every other place of `groups`.
HWY_INLINE void measure_groups(const Gradient* upper, const Gradient* lower, int period, int pixels,
                               int* groups) {
#if HWY_TARGET == HWY_SCALAR
  std::fill_n(groups, pixels / 4, 0);
  for (int x = 0; x < pixels; ++x) {
    const int group = x / 8 * 2;
    groups[group] +=
        magnitude(upper[x] - upper[x + period]) + magnitude(lower[x] - lower[x + period]);
  }
#else
  for (int x = 0; x < pixels; x += kByteLanes) {
    const auto in = [&](const Gradient* line) {
      return distances_of_eight(hn::LoadU(kU8, line + x), hn::LoadU(kU8, line + x + period));
    };
    hn::Store(hn::BitCast(kI32, in(upper) + in(lower)), kI32, groups + x / 4);
  }
#endif
}

// Whether some pairs' windows repeat. Lanes stand for places 4 pixels apart, of which every fourth
// starts a window.
class Repeats {
 public:
  Repeats(const EvidenceArgs& args, int row, int first_pair, int pairs) : first_pair_(first_pair) {
    HWY_ALIGN int groups[kPlaces + kMaxLanes] = {};
    HWY_ALIGN int worst[kPlaces] = {};
    for (int period = 1; period <= args.periods(); ++period) {
      measure_groups(args.repeat_window(first_pair, row, 0, period),
                     args.repeat_window(first_pair, row, 1, period), period,
                     (pairs - 1) * kPairWidth + kRepeatWidth, groups);
      for (int i = 0; i < pairs * kPlacesPerPair; i += kIntLanes) {
        const Ints mismatch = load_ints(groups + i) + load_ints(groups + i + 2) +
                              load_ints(groups + i + 4) + load_ints(groups + i + 6);
        const Ints highest = hn::Max(load_ints(worst + i), mismatch);
        hn::Store(highest, kI32, worst + i);
        const Ints padded = mismatch + ints(kLeastMismatch);
        const IntMask is_period = hn::ShiftLeft<3>(padded) + padded < highest + highest;
        hn::Store(load_ints(found_ + i) | hn::VecFromMask(kI32, is_period), kI32, found_ + i);
      }
    }
  }

  bool at(int pair) const {
    return found_[std::ptrdiff_t{pair - first_pair_} * kPlacesPerPair] != 0;
  }

 private:
  static constexpr int kPlacesPerPair = kPairWidth / 4;
  static constexpr int kPlaces = kPairsAtOnce * kPlacesPerPair;

  HWY_ALIGN int found_[kPlaces] = {};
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
