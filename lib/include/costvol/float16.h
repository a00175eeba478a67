// The two 16-bit float types. They only store and convert; any type with the same bits will do in
// their place, through the View constructors that take a DType.
#pragma once

#include <cstdint>
#include <cstring>

#include "costvol/host_device.h"

#pragma GCC visibility push(default)
namespace costvol {
namespace detail {

template <class To, class From>
COSTVOL_HOST_DEVICE To with_bits_of(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

/// Without a branch, so that loops of conversions vectorise.
COSTVOL_HOST_DEVICE inline std::uint32_t choose(bool first, std::uint32_t a, std::uint32_t b) {
  const std::uint32_t mask = 0U - static_cast<std::uint32_t>(first);
  return (a & mask) | (b & ~mask);
}

inline constexpr std::uint32_t kFloatInfinity = 0x7F800000;
inline constexpr std::uint32_t kFloatMagnitude = 0x7FFFFFFF;

}  // namespace detail

/// IEEE 754 half precision. Conversion from float rounds to nearest, with ties to even.
struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  COSTVOL_HOST_DEVICE explicit Float16(float value) {
    using namespace detail;
    const auto all = with_bits_of<std::uint32_t>(value);
    const std::uint32_t magnitude = all & kFloatMagnitude;
    const std::uint32_t normal = (magnitude - kExponentGap + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    // The last bit of 0.5 is worth one subnormal step, so adding it rounds.
    const auto subnormal = with_bits_of<std::uint32_t>(with_bits_of<float>(magnitude) + 0.5F);
    const std::uint32_t finite = choose(magnitude < 0x38800000, subnormal & 0x7FF, normal);
    const std::uint32_t beyond = choose(magnitude > kFloatInfinity, 0x7E00, 0x7C00);
    bits = static_cast<std::uint16_t>(choose(magnitude < 0x47800000, finite, beyond) |
                                      (all >> 16 & 0x8000));
  }

  COSTVOL_HOST_DEVICE explicit operator float() const {
    using namespace detail;
    const std::uint32_t magnitude = bits & 0x7FFFU;
    const std::uint32_t gap = choose(magnitude < 0x7C00, kExponentGap, 2 * kExponentGap);
    const auto subnormal =
        with_bits_of<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    return with_bits_of<float>(choose(magnitude < 0x400, subnormal, (magnitude << 13) + gap) |
                               (bits & 0x8000U) << 16);
  }

 private:
  static constexpr std::uint32_t kExponentGap = (127 - 15) << 23;
};

/// The upper half of a float. Conversion from float rounds to nearest, with ties to even.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  COSTVOL_HOST_DEVICE explicit BFloat16(float value) {
    using namespace detail;
    const auto all = with_bits_of<std::uint32_t>(value);
    const std::uint32_t rounded = all + 0x7FFF + (all >> 16 & 1);
    const bool is_nan = (all & kFloatMagnitude) > kFloatInfinity;
    bits = static_cast<std::uint16_t>(choose(is_nan, 0x7FC00000, rounded) >> 16);
  }

  COSTVOL_HOST_DEVICE explicit operator float() const {
    return detail::with_bits_of<float>(std::uint32_t{bits} << 16);
  }
};

}  // namespace costvol
#pragma GCC visibility pop
