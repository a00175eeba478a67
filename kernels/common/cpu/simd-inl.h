// Vector helpers for all CPU kernels, with every work-around for Highway 1.0.3. Like each -inl.h
// file, it is compiled once per target, which is what the toggling guard allows.
#if defined(COSTVOL_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_SIMD_INL_H
#undef COSTVOL_SIMD_INL_H
#else
#define COSTVOL_SIMD_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/common/raster.h"

#define COSTVOL_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::uint8_t> kU8;
inline constexpr hn::ScalableTag<std::uint16_t> kU16;
inline constexpr hn::ScalableTag<std::int16_t> kI16;
inline constexpr hn::ScalableTag<std::uint32_t> kU32;
inline constexpr hn::ScalableTag<std::int32_t> kI32;
inline constexpr hn::ScalableTag<std::uint64_t> kU64;
inline constexpr hn::ScalableTag<float> kF32;

using Bytes = hn::Vec<decltype(kU8)>;
using Ints = hn::Vec<decltype(kI32)>;
using Floats = hn::Vec<decltype(kF32)>;
using IntMask = hn::Mask<decltype(kI32)>;

// The build leaves out targets whose width is only known at run time.
inline constexpr int kByteLanes = static_cast<int>(hn::MaxLanes(kU8));
inline constexpr int kShortLanes = static_cast<int>(hn::MaxLanes(kU16));
inline constexpr int kIntLanes = static_cast<int>(hn::MaxLanes(kI32));
static_assert(kByteLanes <= kMaxLanes);

inline constexpr int kCacheLine = 64;

/// To the second cache level; Highway's Prefetch goes to the first.
HWY_INLINE void prefetch_far(const void* address) { __builtin_prefetch(address, 0, 2); }

HWY_INLINE Ints ints(int value) { return hn::Set(kI32, value); }
HWY_INLINE Ints load_ints(const std::int32_t* from) { return hn::LoadU(kI32, from); }
HWY_INLINE Ints load_ints(const std::uint32_t* from) {
  return hn::BitCast(kI32, hn::LoadU(kU32, from));
}
HWY_INLINE Ints load_ints(const std::uint8_t* from) {
  return hn::PromoteTo(kI32, hn::LoadU(hn::Rebind<std::uint8_t, decltype(kI32)>(), from));
}
HWY_INLINE Floats to_floats(Ints values) { return hn::ConvertTo(kF32, values); }

HWY_INLINE Ints truncated(Floats values) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  // These targets convert by a cast, and lanes beyond a row may hold NaN.
  values = hn::IfThenZeroElse(hn::IsNaN(values), values);
#endif
  return hn::ConvertTo(kI32, values);
}

/// To nearest, ties to even, exactly as the GPU does it.
HWY_INLINE Ints rounded(Floats values) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  // These targets' NearestInt misrounds just below a half.
  HWY_ALIGN float lanes[kIntLanes];
  hn::Store(values, kF32, lanes);
  for (float& lane : lanes) lane = std::rint(lane);
  return truncated(hn::Load(kF32, lanes));
#else
  return hn::NearestInt(values);
#endif
}

HWY_INLINE Ints rounded_quotient(Floats dividend, Floats divisor) {
  return rounded(dividend / divisor);
}

/// Byte `kIndex` of each lane.
template <int kIndex>
HWY_INLINE Ints byte_of(Ints packed) {
  return hn::ShiftRight<8 * kIndex>(packed) & ints(255);
}
/// The signed 16-bit halves of each lane.
HWY_INLINE Ints low_half(Ints packed) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(packed)); }
HWY_INLINE Ints high_half(Ints packed) { return hn::ShiftRight<16>(packed); }

/// The product of the low halves plus that of the high halves.
HWY_INLINE Ints dot_halves(Ints a, Ints b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  Ints unused = ints(0);  // x86 puts both products in the first sum.
  return hn::ReorderWidenMulAccumulate(kI32, hn::BitCast(kI16, a), hn::BitCast(kI16, b), ints(0),
                                       unused);
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  const int16x8_t first = vreinterpretq_s16_s32(a.raw);
  const int16x8_t second = vreinterpretq_s16_s32(b.raw);
  return Ints(vpaddq_s32(vmull_s16(vget_low_s16(first), vget_low_s16(second)),
                         vmull_high_s16(first, second)));
#else
  return low_half(a) * low_half(b) + high_half(a) * high_half(b);
#endif
}

HWY_INLINE Ints join_halves(Ints low, Ints high) {
  return hn::ShiftLeft<16>(high) | (low & ints(0xFFFF));
}

/// Each half by itself, without a borrow.
HWY_INLINE Ints subtract_halves(Ints a, Ints b) {
#if HWY_TARGET == HWY_SCALAR
  return join_halves(a - b, high_half(a) - high_half(b));
#else
  return hn::BitCast(kI32, hn::BitCast(kI16, a) - hn::BitCast(kI16, b));
#endif
}

HWY_INLINE Ints multiply_halves(Ints a, Ints b) {
#if HWY_TARGET == HWY_SCALAR
  return join_halves(low_half(a) * low_half(b), high_half(a) * high_half(b));
#else
  return hn::BitCast(kI32, hn::BitCast(kI16, a) * hn::BitCast(kI16, b));
#endif
}

/// Two consecutive elements in each lane's halves.
HWY_INLINE Ints load_halves(const std::uint16_t* from) {
#if HWY_TARGET == HWY_SCALAR
  return join_halves(ints(from[0]), ints(from[1]));
#else
  return hn::BitCast(kI32, hn::LoadU(kU16, from));
#endif
}

/// Bytes `kIndex` and `kIndex` + 1 of each lane, in its halves.
template <int kIndex>
HWY_INLINE Ints byte_pair(Ints packed) {
#if HWY_TARGET == HWY_SCALAR
  return join_halves(byte_of<kIndex>(packed), byte_of<kIndex + 1>(packed));
#else
  constexpr std::uint32_t kFirst = 0x80018000U + kIndex * 0x10001U;  // 0x80 gives a zero.
  alignas(16) static constexpr std::uint32_t kPlaces[] = {kFirst, kFirst + 0x40004,
                                                          kFirst + 0x80008, kFirst + 0xC000C};
  return hn::BitCast(kI32,
                     hn::TableLookupBytesOr0(hn::BitCast(kU8, packed),
                                             hn::BitCast(kU8, hn::LoadDup128(kU32, kPlaces))));
#endif
}

/// Iota goes through memory, and stalls, unless its start is a constant.
HWY_INLINE Ints columns_from(int x) { return hn::Iota(kI32, 0) + ints(x); }

/// Which of the lanes from `x` on lie in [0, width).
HWY_INLINE IntMask columns_inside(int x, int width) {
  const Ints columns = columns_from(x);
  return hn::And(columns > ints(-1), columns < ints(width));
}

/// Bit i is lane i.
template <class Tag>
HWY_INLINE std::uint64_t mask_bits(Tag tag, hn::Mask<Tag> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

HWY_INLINE Bytes byte_distance(Bytes a, Bytes b) {
  return hn::SaturatedSub(a, b) | hn::SaturatedSub(b, a);
}

/// The sum of each 8 bytes' distances.
HWY_INLINE hn::Vec<decltype(kU64)> distances_of_eight(Bytes a, Bytes b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return {_mm512_sad_epu8(a.raw, b.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return {_mm256_sad_epu8(a.raw, b.raw)};
#else
  return hn::SumsOf8(byte_distance(a, b));
#endif
}

/// `colour_distance` for each lane.
HWY_INLINE Ints colour_distances(Ints a, Ints b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Max(
      hn::Abs(byte_of<0>(a) - byte_of<0>(b)),
      hn::Max(hn::Abs(byte_of<1>(a) - byte_of<1>(b)), hn::Abs(byte_of<2>(a) - byte_of<2>(b))));
#else
  const Bytes first = byte_distance(hn::BitCast(kU8, a), hn::BitCast(kU8, b));
  const Bytes second = hn::BitCast(kU8, hn::ShiftRight<8>(hn::BitCast(kU32, first)));
  const Bytes third = hn::BitCast(kU8, hn::ShiftRight<16>(hn::BitCast(kU32, first)));
  return byte_of<0>(hn::BitCast(kI32, hn::Max(first, hn::Max(second, third))));
#endif
}

/// Calls `work(count)` with the number of vectors that cover `bytes`. From `kLeast` to 4 wide ones,
/// that is a constant, so loops unroll.
template <int kLeast, class Work>
HWY_INLINE void with_vector_count(int bytes, const Work& work) {
  const std::ptrdiff_t count = divide_up(bytes, kByteLanes);
  if constexpr (kByteLanes < 32 || kLeast > 4) {
    work(count);
  } else if (count == kLeast) {
    work(std::integral_constant<std::ptrdiff_t, kLeast>());
  } else {
    with_vector_count<kLeast + 1>(bytes, work);
  }
}

/// Sixteen bytes, indexed by each lane.
class NibbleTable {
 public:
#if HWY_TARGET == HWY_SCALAR
  explicit NibbleTable(const std::uint8_t* entries) : entries_(entries) {}
  Bytes operator[](Bytes index) const { return hn::Set(kU8, entries_[hn::GetLane(index)]); }

 private:
  const std::uint8_t* entries_;
#else
  HWY_INLINE explicit NibbleTable(const std::uint8_t* entries)
      : entries_(hn::LoadDup128(kU8, entries)) {}
  HWY_INLINE Bytes operator[](Bytes index) const { return hn::TableLookupBytes(entries_, index); }

 private:
  Bytes entries_;
#endif
};

/// The lowest byte, in every lane.
HWY_INLINE Bytes lowest_byte(Bytes values) {
#if HWY_TARGET == HWY_SCALAR
  return values;
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
#if HWY_TARGET <= HWY_AVX3
  const __m256i half = _mm256_min_epu8(hn::LowerHalf(values).raw,
                                       hn::UpperHalf(hn::Full256<std::uint8_t>(), values).raw);
#elif HWY_TARGET == HWY_AVX2
  const __m256i half = values.raw;
#endif
#if HWY_TARGET <= HWY_AVX2
  const __m128i block =
      _mm_min_epu8(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
#else
  const __m128i block = values.raw;
#endif
  const __m128i lowest = _mm_minpos_epu16(_mm_min_epu8(block, _mm_srli_epi16(block, 8)));
#if HWY_TARGET <= HWY_AVX3
  return Bytes{_mm512_broadcastb_epi8(lowest)};
#elif HWY_TARGET == HWY_AVX2
  return Bytes{_mm256_broadcastb_epi8(lowest)};
#else
  return Bytes{_mm_shuffle_epi8(lowest, _mm_setzero_si128())};
#endif
#else
  const auto pairs = hn::BitCast(kU16, values);
  const auto lower = hn::Min(pairs & hn::Set(kU16, 255), hn::ShiftRight<8>(pairs));
  return hn::Set(kU8, static_cast<std::uint8_t>(hn::GetLane(hn::MinOfLanes(kU16, lower))));
#endif
}

}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
