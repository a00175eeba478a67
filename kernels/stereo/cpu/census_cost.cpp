// Lanes are candidates. The lookup rows hold the other image mirrored, so that one load gives a
// pixel's consecutive candidates, and split into nibbles. The pixel's own nibble picks a table of
// distances, so four census bits cost one shuffle and one addition.
#include "kernels/stereo/census_cost.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/census_cost.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr int kNibbles = kCensusBits / 4;
// Flipping it makes gradients signed, and their capped distance takes one operation less.
constexpr int kSignBit = 0x80;

alignas(16) constexpr auto kNibbleCosts = [] {
  std::array<std::array<std::uint8_t, 16>, 16> costs{};
  for (unsigned own = 0; own < 16; ++own) {
    for (unsigned other = 0; other < 16; ++other) {
      costs[own][other] = static_cast<std::uint8_t>(kCensusBitCost * std::popcount(own ^ other));
    }
  }
  return costs;
}();

// Column x, from -1 to the width, finds its candidates from position width - x on.
void build_lookup_rows(const CensusCostArgs& args, int y) {
  const int width = args.size.width;
  const int length = census_lookup_size(args.size, args.candidates.count).width - kMaxLanes;
  const int first_column = width - args.candidates.first;
  const int begin = std::clamp(first_column - (width - 1), 0, length);
  const int end = std::clamp(first_column + 1, begin, length);

  const Census* const censuses = args.other.census.row(y);
  const Gradient* const gradients = args.other.gradient.row(y);
  const auto mirror = [&](int part, const auto& values_from) {
    std::uint8_t* const out = args.lookup.row(kLookupRows * y + part);
    const hn::Rebind<std::uint8_t, decltype(kI16)> narrow;
    std::fill(out, out + begin, hn::GetLane(values_from(width - 1)));
    for (int position = begin; position < end; position += kShortLanes) {
      const auto values =
          hn::Reverse(kU16, values_from(first_column - position - (kShortLanes - 1)));
      hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(kI16, values)), narrow, out + position);
    }
    std::fill(out + end, out + length, hn::GetLane(values_from(0)));
  };
  for (int part = 0; part < kNibbles; ++part) {
    mirror(part, [&](int x) {
      return hn::ShiftRightSame(hn::LoadU(kU16, censuses + x), 4 * part) & hn::Set(kU16, 15);
    });
  }
  mirror(kNibbles, [&](int x) {
    return hn::PromoteTo(kU16, hn::LoadU(hn::Rebind<Gradient, decltype(kU16)>(), gradients + x)) ^
           hn::Set(kU16, kSignBit);
  });
}

// A strip walks down the image, where the hardware would not look ahead.
HWY_INLINE void prefetch_row(const CensusCostArgs& args, const StripRow& strip, int y) {
  const int first = args.size.width - strip.first_column - strip.columns;
  const int length = std::min(strip.pitch, 4 * kCacheLine) + strip.columns + kCacheLine;
  for (int part = 0; part < kLookupRows; ++part) {
    const std::uint8_t* const start = &args.lookup(first, kLookupRows * y + part);
    for (int offset = 0; offset < length; offset += kCacheLine) prefetch_far(start + offset);
  }
  for (const int x : {strip.first_column - 1, strip.first_column + strip.columns}) {
    hwy::Prefetch(&args.own.census(x, y));
    hwy::Prefetch(&args.own.gradient(x, y));
  }
}

// The strip's columns and one more on each side, before blurring. A pixel's last vector may reach
// into the next pixel, which then overwrites it.
template <class Count>
HWY_INLINE void raw_costs(Count vectors, const CensusCostArgs& args, const StripRow& strip, int y,
                          std::uint8_t* HWY_RESTRICT out) {
  constexpr hn::ScalableTag<std::int8_t> kI8;
  const int width = args.size.width;
  const int end = strip.first_column + strip.columns;
  const std::ptrdiff_t pitch = strip.pitch;
  const std::int64_t stride = args.lookup.stride;
  const std::uint8_t* lookup = &args.lookup(width - strip.first_column + 1, kLookupRows * y);
  const Census* const censuses = args.own.census.row(y);
  const Gradient* const gradients = args.own.gradient.row(y);
  const Bytes cap = hn::Set(kU8, kGradientCostCap);

  for (int x = strip.first_column - 1; x <= end; ++x, --lookup, out += pitch) {
    const int own = std::clamp(x, 0, width - 1);
    const auto table = [census = std::size_t{censuses[own]}](int part) {
      return NibbleTable(kNibbleCosts[census >> (4 * part) & 15].data());
    };
    const NibbleTable tables[kNibbles] = {table(0), table(1), table(2), table(3)};
    const auto gradient = hn::BitCast(kI8, hn::Set(kU8, gradients[own]) ^ hn::Set(kU8, kSignBit));
    for (std::ptrdiff_t k = 0; k < vectors * kByteLanes; k += kByteLanes) {
      const auto other = [&](int part) { return hn::LoadU(kU8, lookup + part * stride + k); };
      const auto difference = hn::SaturatedSub(gradient, hn::BitCast(kI8, other(kNibbles)));
      Bytes cost = hn::Min(hn::BitCast(kU8, hn::Abs(difference)), cap);
      for (int part = 0; part < kNibbles; ++part) cost = cost + tables[part][other(part)];
      hn::StoreU(cost, kU8, out + k);
    }
  }
}

HWY_NOINLINE void raw_costs(const CensusCostArgs& args, const StripRow& strip, int y,
                            std::uint8_t* out) {
  with_vector_count<1>(strip.pitch, [&](auto vectors) { raw_costs(vectors, args, strip, y, out); });
}

HWY_INLINE Bytes blur(Bytes before, Bytes centre, Bytes after) {
  return hn::AverageRound(hn::AverageRound(before, after), centre);
}

bool has_unreal_candidates(const CensusCostArgs& args, const StripRow& strip) {
  return strip.first_column < args.candidates.last() || args.candidates.count < strip.pitch ||
         strip.first_column + strip.columns - args.candidates.first > args.size.width;
}

// The most that each candidate of a strip's rows may cost. kWorstCost marks the padding.
void write_limits(const CensusCostArgs& args, const StripRow& strip, std::uint8_t* limits) {
  const auto [first, count] = args.candidates;
  for (int x = strip.first_column; x < strip.first_column + strip.columns; ++x) {
    const int begin = std::clamp(x - first - (args.size.width - 1), 0, count);
    const int end = std::clamp(x - first + 1, begin, count);
    limits = std::fill_n(limits, begin, kOutsideCostCap);
    limits = std::fill_n(limits, end - begin, kWorstCost - 1);
    limits = std::fill_n(limits, count - end, kOutsideCostCap);
    limits = std::fill_n(limits, strip.pitch - count, kWorstCost);
  }
}

void fill_strip_row(const CensusCostArgs& args, const StripRow& strip) {
  const std::ptrdiff_t pitch = strip.pitch;
  const auto bytes = round_up<std::ptrdiff_t>(strip.columns * pitch, kByteLanes);
  const int last_row = args.size.height - 1;
  // The state holds the two latest rows, blurred sideways. The new row replaces the older one.
  std::uint8_t* HWY_RESTRICT const above = strip.state + strip.y % 2 * bytes;
  std::uint8_t* HWY_RESTRICT const centre = strip.state + (1 - strip.y % 2) * bytes;
  std::uint8_t* HWY_RESTRICT const limits = strip.state + 2 * bytes;
  std::uint8_t* HWY_RESTRICT const raw = strip.state + 3 * bytes;
  std::uint8_t* HWY_RESTRICT const costs = strip.costs;
  const auto blurred_sideways = [&](std::ptrdiff_t i) {
    return blur(hn::Load(kU8, raw + i), hn::LoadU(kU8, raw + i + pitch),
                hn::LoadU(kU8, raw + i + 2 * pitch));
  };

  const bool is_limited = has_unreal_candidates(args, strip);
  if (strip.y == 0) {
    if (is_limited) write_limits(args, strip, limits);
    raw_costs(args, strip, 0, raw);
    for (std::ptrdiff_t i = 0; i < bytes; i += kByteLanes) {
      hn::Store(blurred_sideways(i), kU8, centre + i);
    }
    std::memcpy(above, centre, bytes);
  }
  prefetch_row(args, strip, std::min(strip.y + 3, last_row));
  raw_costs(args, strip, std::min(strip.y + 1, last_row), raw);
  const auto finish = [&](const auto& limited) {
#pragma GCC unroll 2
    for (std::ptrdiff_t i = 0; i < bytes; i += kByteLanes) {
      const Bytes below = blurred_sideways(i);
      const Bytes cost = blur(hn::Load(kU8, above + i), hn::Load(kU8, centre + i), below);
      hn::Store(limited(hn::ShiftRight<kCostShift>(cost), i), kU8, costs + i);
      hn::Store(below, kU8, above + i);
    }
  };
  if (!is_limited) return finish([](Bytes cost, std::ptrdiff_t /*i*/) { return cost; });
  finish([&](Bytes cost, std::ptrdiff_t i) {
    const Bytes limit = hn::Load(kU8, limits + i);
    return hn::Min(cost, limit) | hn::VecFromMask(kU8, limit == hn::Set(kU8, kWorstCost));
  });
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(build_lookup_rows);
HWY_EXPORT(fill_strip_row);

void build_census_lookup(const Cpu& cpu, const CensusCostArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(build_lookup_rows);
  cpu.for_rows(args.size.height, [&](int y) { kernel(args, y); });
}

void census_cost(const CensusCostArgs& args, const StripRow& row) {
  HWY_DYNAMIC_DISPATCH(fill_strip_row)(args, row);
}

}  // namespace costvol::stereo
#endif
