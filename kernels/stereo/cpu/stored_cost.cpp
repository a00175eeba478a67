#include "kernels/stereo/stored_cost.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/stored_cost.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr int kRunLength = 512;

// `columns` of one candidate's row, where they are if they are floats already.
HWY_NOINLINE const float* as_floats(const Slice& values, int candidate, int y, Span columns,
                                    float* buffer) {
  if (values.dtype == DType::float32 && values.column_stride == 1) {
    return values.at<float>(0, candidate, y, columns.begin);
  }
  const Slice row = values.from(0, candidate, y, columns.begin);
  with_element_type(row.dtype, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_integral_v<T> || std::is_same_v<T, double>) {
      for (int x = 0; x < columns.length(); ++x) {
        buffer[x] = static_cast<float>(*row.at<T>(0, 0, 0, x));
      }
    } else {
      read_runs(row, {1, columns.length(), 0, kIntLanes}, buffer);
    }
  });
  return buffer;
}

// `CostScale::cost`, for a run.
void scale_costs(const CostScale scale, const float* values, const float* perfect, int count,
                 std::uint8_t* costs) {
  const hn::Rebind<std::uint8_t, decltype(kI32)> bytes;
  const Floats limit = hn::Set(kF32, static_cast<float>(scale.cap));
  int x = 0;
  for (; x + kIntLanes <= count; x += kIntLanes) {
    const Floats excess =
        (hn::LoadU(kF32, values + x) - hn::LoadU(kF32, perfect + x)) * hn::Set(kF32, scale.factor);
    const Floats cost = hn::IfThenElse(excess < limit, hn::Max(excess, hn::Zero(kF32)), limit);
    hn::StoreU(hn::DemoteTo(bytes, rounded(cost)), bytes, costs + x);
  }
  for (; x < count; ++x) costs[x] = scale.cost(values[x], perfect[x]);
}

void quantise_row(const QuantiseCostsArgs& args, int y) {
  const CostScale scale = args.scale;
  HWY_ALIGN float buffer[kRunLength];
  float perfect[kRunLength];
  for (int first = 0; first < args.costs.size.width; first += kRunLength) {
    const Span run{first, std::min(first + kRunLength, args.costs.size.width)};
    std::fill_n(perfect, kRunLength, scale.has_perfect ? scale.perfect : scale.worst());
    for (int k = 0; k < args.candidates.count && !scale.has_perfect; ++k) {
      const Span inside = run.within(args.columns_inside(k));
      if (inside.length() == 0) continue;
      const float* const values = as_floats(args.values, k, y, inside, buffer);
      float* const best = perfect + (inside.begin - first);
      for (int x = 0; x < inside.length(); ++x) best[x] = scale.better(best[x], values[x]);
    }
    for (int k = 0; k < args.candidates.count; ++k) {
      const Span inside = run.within(args.columns_inside(k));
      std::uint8_t* const costs = args.costs.row(y, k);
      if (inside.length() < run.length()) std::fill_n(costs + first, run.length(), scale.outside);
      if (inside.length() == 0) continue;
      scale_costs(scale, as_floats(args.values, k, y, inside, buffer),
                  perfect + (inside.begin - first), inside.length(), costs + inside.begin);
    }
  }
}

// Turns rows of candidates into pixels, in squares of 16 bytes.
void fill_strip_row(const StoredCostArgs& args, const StripRow& row) {
  int first = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr int kSide = 16;
  static_assert(kStripColumns == kSide);
  constexpr hn::Full128<std::uint8_t> kLine;
  for (; first + kSide <= row.pitch; first += kSide) {
    hn::Vec<decltype(kLine)> lines[2][kSide];
    for (int i = 0; i < kSide; ++i) {
      const int k = first + i;
      const int column = args.first_column(k) + row.first_column;
      if (k >= args.candidates.count) {
        lines[0][i] = hn::Set(kLine, kWorstCost);
      } else if (column >= 0 && column + kSide <= args.costs.size.width) {
        lines[0][i] = hn::LoadU(kLine, args.row(row.y, k) + column);
        if (row.y + 1 < args.costs.size.height) hwy::Prefetch(args.row(row.y + 1, k) + column);
      } else {
        std::uint8_t line[kSide] = {};
        for (int x = 0; x < row.columns; ++x) line[x] = args.at(row.first_column + x, row.y, k);
        lines[0][i] = hn::LoadU(kLine, line);
      }
    }
    COSTVOL_UNROLL
    for (int step = 0; step < 4 * kSide / 2; ++step) {
      const auto& from = lines[step / 8 % 2];
      auto& to = lines[1 - step / 8 % 2];
      const int i = step % 8;
      to[2 * i] = hn::InterleaveLower(kLine, from[i], from[i + 8]);
      to[2 * i + 1] = hn::InterleaveUpper(kLine, from[i], from[i + 8]);
    }
    for (int x = 0; x < row.columns; ++x) {
      hn::StoreU(lines[0][x], kLine, row.costs + std::ptrdiff_t{x} * row.pitch + first);
    }
  }
#endif
  for (int k = first; k < row.pitch; ++k) {
    for (int x = 0; x < row.columns; ++x) {
      row.costs[std::ptrdiff_t{x} * row.pitch + k] = args.at(row.first_column + x, row.y, k);
    }
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(quantise_row);
HWY_EXPORT(fill_strip_row);

void quantise_costs(const Cpu& cpu, const QuantiseCostsArgs& args) {
  const auto quantise = HWY_DYNAMIC_DISPATCH(quantise_row);
  cpu.for_ranges(args.costs.size.height, 1, [&](int y, int /*end*/) { quantise(args, y); });
}

void stored_cost(const StoredCostArgs& args, const StripRow& row) {
  HWY_DYNAMIC_DISPATCH(fill_strip_row)(args, row);
}

}  // namespace costvol::stereo
#endif
