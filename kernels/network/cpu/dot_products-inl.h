// Four products of bytes, added to each lane. Highway 1.0.3 has no such operation, and whole
// targets for these instructions would be compiled for every kernel, so they are assembly.

namespace costvol::network::HWY_NAMESPACE {

inline bool has_dot_products() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  constexpr bool kIsWide = HWY_TARGET <= HWY_AVX3;
  static const bool has_them = [] {
    std::array<unsigned, 4> registers{};
    auto& [eax, ebx, ecx, edx] = registers;
    __get_cpuid_count(7, kIsWide ? 0 : 1, &eax, &ebx, &ecx, &edx);
    return kIsWide ? (ecx >> 11 & 1) != 0 : (eax >> 4 & 1) != 0;  // AVX512_VNNI, or AVX-VNNI.
  }();
  return has_them;
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  static const bool has_them = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  return has_them;
#else
  return false;
#endif
}

/// `inputs` are from 0 to 127, and `weights` are signed.
template <bool kHasDotProducts>
HWY_INLINE void add_products(Ints inputs, Ints weights, Ints& sums) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (kHasDotProducts) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(inputs.raw), "v"(weights.raw));
  } else {
    sums += dot_halves(Ints{_mm512_maddubs_epi16(inputs.raw, weights.raw)}, ints(0x10001));
  }
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  if constexpr (kHasDotProducts) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(inputs.raw), "x"(weights.raw));
  } else {
    sums += dot_halves(Ints{_mm256_maddubs_epi16(inputs.raw, weights.raw)}, ints(0x10001));
  }
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_SSE4
  sums += dot_halves(Ints{_mm_maddubs_epi16(inputs.raw, weights.raw)}, ints(0x10001));
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if constexpr (kHasDotProducts) {
    // SDOT by its encoding, as an assembler for ARMv8.0 refuses the name. The symbols turn each
    // register's name into its number.
    asm(".irp "
        "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31;"
        ".set .Lnumber_v\\n, \\n; .endr;"
        ".inst 0x4E809400 | .Lnumber_%0 | (.Lnumber_%1 << 5) | (.Lnumber_%2 << 16)"
        : "+w"(sums.raw)
        : "w"(inputs.raw), "w"(weights.raw));
  } else {
    const int8x16_t a = vreinterpretq_s8_s32(inputs.raw);
    const int8x16_t b = vreinterpretq_s8_s32(weights.raw);
    sums.raw = vpadalq_s16(
        sums.raw, vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
  }
#else
  // Shifting a byte to the top and back extends its sign.
  for (int bit = 0; bit < 32; bit += 8)
    sums += (inputs >> bit & 255) * (weights << (24 - bit) >> 24);
#endif
}

}  // namespace costvol::network::HWY_NAMESPACE
