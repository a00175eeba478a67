// The end of a layer: four scaled sums become a quad.

namespace costvol::network::HWY_NAMESPACE {

/// Each byte is clamp(round(value) + its byte of `skip`, 0, kMostActive).
HWY_INLINE Ints activate(const Floats (&values)[kQuad], Ints skip) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Saturating to signed bytes first changes nothing, and then one operation serves all four.
#if HWY_TARGET <= HWY_AVX3
  const auto whole = [&](int i) { return _mm512_maskz_cvtps_epi32(0xFFFF, values[i].raw); };
  const auto packed = _mm512_packs_epi16(_mm512_packs_epi32(whole(0), whole(1)),
                                         _mm512_packs_epi32(whole(2), whole(3)));
#else
  const auto whole = [&](int i) { return _mm256_cvtps_epi32(values[i].raw); };
  const auto packed = _mm256_packs_epi16(_mm256_packs_epi32(whole(0), whole(1)),
                                         _mm256_packs_epi32(whole(2), whole(3)));
#endif
  // Each 16 bytes now hold four cells' first channel, then their second, and so on.
  alignas(16) static constexpr std::int8_t kTransposed[] = {0, 4, 8,  12, 1, 5, 9,  13,
                                                            2, 6, 10, 14, 3, 7, 11, 15};
  const hn::ScalableTag<std::int8_t> bytes;
  const auto quads =
      hn::TableLookupBytes(hn::Vec<decltype(bytes)>{packed}, hn::LoadDup128(bytes, kTransposed));
  return hn::BitCast(kI32,
                     hn::Max(hn::SaturatedAdd(quads, hn::BitCast(bytes, skip)), hn::Zero(bytes)));
#else
  Ints quad = ints(0);
  COSTVOL_UNROLL
  for (int i = 0; i < kQuad; ++i)
    quad = quad | clamped(rounded(values[i]) + (skip >> 8 * i & 255), 0, kMostActive) << 8 * i;
  return quad;
#endif
}

}  // namespace costvol::network::HWY_NAMESPACE
