// Bytes in blocks of 16, within which shuffles are cheap on every target. The scalar target has one
// block of one byte.
#if defined(COSTVOL_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_BLOCKS_INL_H
#undef COSTVOL_BLOCKS_INL_H
#else
#define COSTVOL_BLOCKS_INL_H
#endif

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {

inline constexpr int kBlockBytes = smaller(kByteLanes, 16);
inline constexpr int kBlocks = kByteLanes / kBlockBytes;

/// Block i comes from `address(i)`.
template <class Tag, class Address>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const Address& address, int first = 0) {
  constexpr int kHalf = static_cast<int>(hn::MaxLanes(Tag())) / kBlockBytes / 2;
  if constexpr (kHalf == 0) {
    return hn::LoadU(tag, address(first));
  } else {
    const hn::Half<Tag> half;
    return Combine(tag, load_blocks(half, address, first + kHalf),
                   load_blocks(half, address, first));
  }
}

/// Block i goes to `address(i)`.
template <class Tag, class Address>
HWY_INLINE void store_blocks(hn::Vec<Tag> values, Tag tag, const Address& address, int first = 0) {
  constexpr int kHalf = static_cast<int>(hn::MaxLanes(Tag())) / kBlockBytes / 2;
  if constexpr (kHalf == 0) {
    hn::StoreU(values, tag, address(first));
  } else {
    const hn::Half<Tag> half;
    store_blocks(LowerHalf(half, values), half, address, first);
    store_blocks(UpperHalf(half, values), half, address, first + kHalf);
  }
}

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE Bytes repeat_lane_in_blocks(Bytes values, int /*lane*/) { return values; }
HWY_INLINE Bytes lowest_across_blocks(Bytes values) { return values; }
HWY_INLINE Bytes lowest_of_each(const Bytes* vectors) { return *vectors; }
HWY_INLINE Bytes lanes_before(Bytes previous, Bytes /*current*/) { return previous; }
HWY_INLINE Bytes lanes_after(Bytes /*current*/, Bytes next) { return next; }

#else

HWY_INLINE Bytes repeat_lane_in_blocks(Bytes values, int lane) {
  return hn::TableLookupBytes(values, hn::Set(kU8, static_cast<std::uint8_t>(lane)));
}

/// The blocks of `low` then `high`, from block `kFirst` on.
template <int kFirst>
HWY_INLINE Bytes blocks_from(Bytes low, Bytes high) {
  if constexpr (kFirst == 0) {
    return low;
  } else if constexpr (kFirst == kBlocks) {
    return high;
  } else {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    return Bytes{_mm512_alignr_epi64(high.raw, low.raw, 2 * kFirst)};
#else
    return hn::ConcatLowerUpper(kU8, high, low);
#endif
  }
}

/// Each lane gets the lowest of that lane in all blocks.
template <int kStep = kBlocks / 2>
HWY_INLINE Bytes lowest_across_blocks(Bytes values) {
  if constexpr (kStep == 0) {
    return values;
  } else {
    return lowest_across_blocks<kStep / 2>(hn::Min(values, blocks_from<kStep>(values, values)));
  }
}

/// Each lane gets the lowest of its block.
HWY_INLINE Bytes lowest_in_blocks(Bytes values) {
  values = hn::Min(values, hn::CombineShiftRightBytes<8>(kU8, values, values));
  values = hn::Min(values, hn::CombineShiftRightBytes<4>(kU8, values, values));
  values = hn::Min(values, hn::CombineShiftRightBytes<2>(kU8, values, values));
  return hn::Min(values, hn::CombineShiftRightBytes<1>(kU8, values, values));
}

/// Lane i of each block gets the lowest of that block in `vectors[i]`. Each round interleaves two
/// vectors' halves, so all 16 take 15 minima.
template <int kCount = kBlockBytes>
HWY_INLINE Bytes lowest_of_each(const Bytes* vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    const hn::ScalableTag<hwy::UnsignedFromSize<kCount / 2> > groups;
    const auto low = hn::BitCast(groups, lowest_of_each<kCount / 2>(vectors));
    const auto high = hn::BitCast(groups, lowest_of_each<kCount / 2>(vectors + kCount / 2));
    return hn::Min(hn::BitCast(kU8, hn::InterleaveLower(groups, low, high)),
                   hn::BitCast(kU8, hn::InterleaveUpper(groups, low, high)));
  }
}

/// Of two consecutive vectors, the lanes one before `current`'s.
HWY_INLINE Bytes lanes_before(Bytes previous, Bytes current) {
  return hn::CombineShiftRightBytes<15>(kU8, current, blocks_from<kBlocks - 1>(previous, current));
}

/// Of two consecutive vectors, the lanes one after `current`'s.
HWY_INLINE Bytes lanes_after(Bytes current, Bytes next) {
  return hn::CombineShiftRightBytes<1>(kU8, blocks_from<1>(current, next), current);
}

#endif

}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
