// Lanes on the CPU: Highway vectors, with operators that let code read as if they were single
// numbers. kernels/common/cuda/lanes.cuh gives the same names to a GPU thread.
#if defined(COSTVOL_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_LANES_INL_H
#undef COSTVOL_LANES_INL_H
#else
#define COSTVOL_LANES_INL_H
#endif

#include <bit>
#include <cstring>

#include "kernels/common/cpu/reals-inl.h"
#include "kernels/common/cpu/simd-inl.h"
#include "kernels/common/split_raster.h"

#define COSTVOL_TARGET HWY_NAMESPACE
#define COSTVOL_LANES HWY_INLINE
#define COSTVOL_UNROLL_ON_GPU
#define COSTVOL_KEEP_LOOP _Pragma("GCC unroll 1")

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {

HWY_INLINE Floats floats(float value) { return hn::Set(kF32, value); }

// NOLINTBEGIN(bugprone-macro-parentheses): `op` is an operator.
#define COSTVOL_WITH_NUMBERS(op)                                            \
  HWY_INLINE auto operator op(Ints a, int b) { return a op ints(b); }       \
  HWY_INLINE auto operator op(int a, Ints b) { return ints(a) op b; }       \
  HWY_INLINE auto operator op(Floats a, float b) { return a op floats(b); } \
  HWY_INLINE auto operator op(float a, Floats b) { return floats(a) op b; }
COSTVOL_WITH_NUMBERS(+)
COSTVOL_WITH_NUMBERS(-)
COSTVOL_WITH_NUMBERS(*)
COSTVOL_WITH_NUMBERS(<)
COSTVOL_WITH_NUMBERS(>)
#undef COSTVOL_WITH_NUMBERS
// NOLINTEND(bugprone-macro-parentheses)

HWY_INLINE Floats operator/(float a, Floats b) { return floats(a) / b; }
HWY_INLINE Ints operator&(Ints a, int b) { return a & ints(b); }
HWY_INLINE Ints operator<<(Ints a, int bits) { return hn::ShiftLeftSame(a, bits); }
HWY_INLINE Ints operator>>(Ints a, int bits) { return hn::ShiftRightSame(a, bits); }

using costvol::clamped;
using costvol::larger;
using costvol::magnitude;
using costvol::smaller;
HWY_INLINE Ints smaller(Ints a, Ints b) { return hn::Min(a, b); }
HWY_INLINE Ints smaller(Ints a, int b) { return hn::Min(a, ints(b)); }
HWY_INLINE Ints larger(Ints a, Ints b) { return hn::Max(a, b); }
HWY_INLINE Ints larger(Ints a, int b) { return hn::Max(a, ints(b)); }
HWY_INLINE Floats larger(Floats a, float b) { return hn::Max(a, floats(b)); }
HWY_INLINE Ints clamped(Ints a, int low, int high) { return smaller(larger(a, low), high); }
HWY_INLINE Floats clamped(Floats a, float low, float high) {
  return hn::Min(larger(a, low), floats(high));
}
HWY_INLINE Ints magnitude(Ints a) { return hn::Abs(a); }
HWY_INLINE Floats square_root(Floats a) { return hn::Sqrt(a); }
HWY_INLINE Ints bits_of(Floats a) { return hn::BitCast(kI32, a); }
HWY_INLINE Floats from_bits(Ints a) { return hn::BitCast(kF32, a); }

/// Each half of a lane becomes the number of its bits that are set.
HWY_INLINE Ints bits_set_in_halves(Ints a) {
#if HWY_TARGET == HWY_SCALAR
  const auto bits = static_cast<std::uint32_t>(hn::GetLane(a));
  return ints(std::popcount(bits & 0xFFFF) | std::popcount(bits >> 16) << 16);
#else
  return hn::BitCast(kI32, hn::PopulationCount(hn::BitCast(kU16, a)));
#endif
}

template <class A, class B>
HWY_INLINE IntMask both(A a, B b) {
  return hn::And(hn::RebindMask(kI32, a), hn::RebindMask(kI32, b));
}
template <class A, class B>
HWY_INLINE IntMask either(A a, B b) {
  return hn::Or(hn::RebindMask(kI32, a), hn::RebindMask(kI32, b));
}
HWY_INLINE bool any(IntMask mask) { return !hn::AllFalse(kI32, mask); }

template <class Mask>
HWY_INLINE Ints where(Mask mask, Ints a, Ints b) {
  return hn::IfThenElse(hn::RebindMask(kI32, mask), a, b);
}
template <class Mask>
HWY_INLINE Floats where(Mask mask, Floats a, Floats b) {
  return hn::IfThenElse(hn::RebindMask(kF32, mask), a, b);
}
/// `sum` must not be -0, as adding a zero is quicker than choosing, unless there are mask
/// registers.
HWY_INLINE Floats added_where(IntMask mask, Floats sum, Floats term) {
  if constexpr (kByteLanes == kMaxLanes) return where(mask, sum + term, sum);
  return sum + hn::IfThenElseZero(hn::RebindMask(kF32, mask), term);
}

HWY_INLINE Floats repeated(float value) { return floats(value); }
HWY_INLINE Ints repeated(int value) { return ints(value); }
HWY_INLINE Ints repeated(std::uint32_t value) { return ints(static_cast<int>(value)); }

HWY_INLINE Floats load_lanes(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE Ints load_lanes(const std::int32_t* from) { return load_ints(from); }
HWY_INLINE Ints load_lanes(const std::uint32_t* from) { return load_ints(from); }
HWY_INLINE Ints load_lanes(const std::uint16_t* from) {
  return hn::PromoteTo(kI32, hn::LoadU(hn::Rebind<std::uint16_t, decltype(kI32)>(), from));
}

HWY_INLINE void store_lanes(Floats values, float* to) { hn::StoreU(values, kF32, to); }
HWY_INLINE void store_lanes(Ints values, std::int32_t* to) { hn::StoreU(values, kI32, to); }
HWY_INLINE void store_lanes(Ints values, std::uint16_t* to) {
  const hn::Rebind<std::uint16_t, decltype(kI32)> narrow;
  hn::StoreU(hn::DemoteTo(narrow, values), narrow, to);
}

template <class T>
HWY_INLINE Ints load_every_other(const T* from) {
#if HWY_TARGET == HWY_SCALAR
  return ints(static_cast<int>(*from));
#else
  if constexpr (std::is_same_v<T, std::uint16_t>) {
    // Each 32-bit lane gets two elements, of which the even one is the low half.
    return hn::BitCast(kI32, hn::LoadU(kU16, from)) & 0xFFFF;
  } else {
    return hn::ConcatEven(kI32, load_lanes(from + kIntLanes), load_lanes(from));
  }
#endif
}

HWY_INLINE Floats gather(const float* from, Ints index) {
  return hn::GatherIndex(kF32, from, index);
}

HWY_INLINE Ints gather(const std::int32_t* from, Ints index) {
  return hn::GatherIndex(kI32, from, index);
}

/// For indices that mostly rise by about `kStep` from lane to lane. A few shuffles are then several
/// times as quick as a gather. It may read three vectors beyond them on each side.
template <int kStep>
HWY_INLINE Ints gather_in_row(const std::int32_t* from, Ints index) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  constexpr int kWindow = (kStep + 2) / 2 * 2 * kIntLanes;
  // The window lies about the middle of the end lanes.
  const int first =
      (hn::GetLane(index) + _mm_extract_epi32(_mm512_extracti32x4_epi32(index.raw, 3), 3) + 1) / 2 -
      kWindow / 2;
  const Ints place = index - first;
  if (hn::AllTrue(kU32, hn::BitCast(kU32, place) < hn::Set(kU32, kWindow))) {
    const auto pick = [&](const std::int32_t* pair) {
      return Ints{_mm512_permutex2var_epi32(load_ints(pair).raw, place.raw,
                                            load_ints(pair + kIntLanes).raw)};
    };
    Ints values = pick(from + first);
    for (int start = 2 * kIntLanes; start < kWindow; start += 2 * kIntLanes)
      values = where(place < start, values, pick(from + first + start));
    return values;
  }
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  constexpr int kWindow = (kStep + 1) * kIntLanes;
  const int first = hn::GetLane(index) - (kStep + 3);
  const Ints place = index - first;
  // With longer steps, missing the window would cost more than hitting it saves.
  if (kStep <= 2 &&
      hn::AllTrue(kU32, hn::Min(hn::BitCast(kU32, place), hn::Set(kU32, kWindow - 1)) ==
                            hn::BitCast(kU32, place))) {
    const auto pick = [&](int start) {
      return Ints{_mm256_permutevar8x32_epi32(load_ints(from + first + start).raw, place.raw)};
    };
    Ints values = pick(0);
    for (int start = kIntLanes; start < kWindow; start += kIntLanes)
      values = where(place > start - 1, pick(start), values);
    return values;
  }
#endif
  return gather(from, index);
}

/// Element `index` in each lane's low half, and the next in its high half.
HWY_INLINE Ints gather_pairs(const std::uint16_t* from, Ints index) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::GatherOffset(kI32, reinterpret_cast<const std::int32_t*>(from), index << 1);
#else
  // Highway's stand-in for a gather wants whole elements.
  HWY_ALIGN std::int32_t lanes[kIntLanes];
  hn::Store(index, kI32, lanes);
  for (std::int32_t& lane : lanes) std::memcpy(&lane, from + lane, sizeof lane);
  return hn::Load(kI32, lanes);
#endif
}

/// A gather by one load and a shuffle. Each index must be less than a vector beyond `first`.
template <class T>
HWY_INLINE auto gather_from(const T* from, int first, Ints index) {
  if constexpr (kIntLanes == 1) return load_lanes(from + hn::GetLane(index));
  const auto values = load_lanes(from + first);
  const hn::DFromV<std::remove_const_t<decltype(values)>> tag;
  return hn::TableLookupLanes(values, hn::IndicesFromVec(tag, index - first));
}

/// The same from the first lane of `lowest`. An index may also equal its own lane of that plus one.
template <class T>
HWY_INLINE auto gather_near(const T* from, Ints index, Ints lowest) {
  return gather_from(from, hn::GetLane(lowest), index);
}

/// Lanes in memory, for work that has no vector form.
class Spilled {
 public:
  Spilled() = default;
  HWY_INLINE explicit Spilled(Ints values) { hn::Store(values, kI32, lanes_); }

  HWY_INLINE int& operator[](int lane) { return lanes_[lane]; }
  HWY_INLINE int operator[](int lane) const { return lanes_[lane]; }
  HWY_INLINE Ints lanes() const { return hn::Load(kI32, lanes_); }

 private:
  HWY_ALIGN std::int32_t lanes_[kIntLanes];
};

/// Calls `work(lane)` for each active one.
template <class Work>
HWY_INLINE void for_lanes(IntMask active, const Work& work) {
  for (std::uint64_t bits = mask_bits(kI32, active); bits != 0; bits &= bits - 1) {
    work(std::countr_zero(bits));
  }
}

/// Lanes of neighbouring cells, from (`first_x`, `y`) on. Reads repeat the border outward.
struct Cells {
  Size size;
  int first_x;
  int y;

  HWY_INLINE Ints x() const { return columns_from(first_x); }

  template <class T>
  HWY_INLINE auto read(const Raster<T>& raster, int dx = 0, int dy = 0) const {
    const T* const row = raster.row(clamped(y + dy, 0, size.height - 1));
    const auto values = load_lanes(row + first_x + dx);
    if (dx == 0 || (first_x + dx >= 0 && first_x + dx + kIntLanes <= size.width)) return values;
    return where(x() + dx < 0, repeated(row[0]),
                 where(x() + dx < size.width, values, repeated(row[size.width - 1])));
  }

  template <class T, class Values>
  HWY_INLINE void write(const Raster<T>& raster, Values values) const {
    store_lanes(values, &raster(first_x, y));
  }
};

/// Lanes of every other pixel of a split raster. Reads repeat the border outward.
template <bool kIsNearSide>
struct Pixels {
  int index;  ///< Of the first, among the row's columns of its parity.
  int parity;
  int y;

  HWY_INLINE int first_x() const { return 2 * index + parity; }
  HWY_INLINE Ints x() const { return (hn::Iota(kI32, 0) << 1) + first_x(); }

  template <class T>
  HWY_INLINE auto read(const SplitRaster<T>& raster, int dx = 0, int dy = 0) const {
    const T* const row = raster.row(dy == 0 ? y : clamped(y + dy, 0, raster.size.height - 1));
    const auto values = load_lanes(row + raster.place(parity + dx) + index);
    if (!kIsNearSide || dx == 0) return values;
    const int width = raster.size.width;
    return where(x() + dx < 0, repeated(row[0]),
                 where(x() + dx < width, values, repeated(row[raster.place(width - 1)])));
  }

  template <class T, class Values>
  HWY_INLINE void write(const SplitRaster<T>& raster, Values values) const {
    store_lanes(values, raster.row(y) + raster.place(parity) + index);
  }
};

/// Calls `work(Pixels)` for a row's columns of one parity. It may read up to 8 columns away.
template <class Work>
HWY_INLINE void for_pixels(int width, int parity, int y, const Work& work) {
  constexpr int kReach = 4;
  const int count = (width - parity + 1) / 2;
  for (int index = 0; index < count; index += kIntLanes) {
    if (index >= kReach) {
      for (; index + kIntLanes + kReach < count; index += kIntLanes) {
        work(Pixels<false>{index, parity, y});
      }
    }
    work(Pixels<true>{index, parity, y});
  }
}

}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
