// How two pixels are compared: by the 16-bit features of 4x4 taps, two pixels apart, around each.
//
// A row of taps is one 64-bit word of a split raster, so a census costs four population counts.
#pragma once

#include <cmath>
#include <cstring>

#include "costvol/matching.h"
#include "kernels/flow/fields.h"

namespace costvol::flow {

/// A census; or, for the other costs, a gradient of length up to 127 as two bytes around 128.
using Feature = std::uint16_t;

inline constexpr int kTaps = 4;
inline constexpr int kTapSpacing = 2;
/// Features go on beyond the image by this much, so every pixel has all its taps.
inline constexpr int kFeatureMargin = 4;
/// In the raster of features, pixel (x, y) has its first tap at (x + kFirstTap, y + kFirstTap).
inline constexpr int kFirstTap = kFeatureMargin - (kTaps - 1) * kTapSpacing / 2;

/// Every cost gives 0 for equal descriptors, about 128 for unrelated ones, and less than this,
/// which stands for a match outside the image.
inline constexpr int kOutsideCost = 1000;

inline Size features_size(Size image) {
  return {image.width + 2 * kFeatureMargin, image.height + 2 * kFeatureMargin};
}

struct Descriptor {
  std::uint64_t rows[kTaps];
};

COSTVOL_HOST_DEVICE inline Descriptor load_descriptor(const Feature* first_tap, int stride) {
  Descriptor descriptor;
  for (int i = 0; i < kTaps; ++i) {
    const Feature* const taps = first_tap + static_cast<std::ptrdiff_t>(i * kTapSpacing * stride);
#ifdef __CUDA_ARCH__
    // A GPU loads only aligned words.
    const auto address = reinterpret_cast<std::uintptr_t>(taps);
    const auto* const words = reinterpret_cast<const std::uint64_t*>(address & ~std::uintptr_t{7});
    const unsigned shift = 8 * (address & 7);
    // The second word shifts in two steps, as one shift by 64 would be undefined.
    descriptor.rows[i] = __ldg(words) >> shift | (__ldg(words + 1) << 1) << (63 - shift);
#else
    std::memcpy(&descriptor.rows[i], taps, sizeof(std::uint64_t));
#endif
  }
  return descriptor;
}

/// The differing bits, the sum of the bytes' distances, or that of their squares.
template <MatchingCost kCost>
COSTVOL_HOST_DEVICE int raw_distance(const Descriptor& a, const Descriptor& b) {
  int sum = 0;
#ifdef __CUDA_ARCH__
  for (int i = 0; i < 2 * kTaps; ++i) {
    const auto first = static_cast<unsigned>(a.rows[i / 2] >> (i % 2 * 32));
    const auto second = static_cast<unsigned>(b.rows[i / 2] >> (i % 2 * 32));
    const unsigned gaps = __vabsdiffu4(first, second);
    // The dot product of the four gaps with themselves sums their squares, and with ones their
    // sizes.
    sum += kCost == MatchingCost::census
               ? __popc(first ^ second)
               : __dp4a(gaps, kCost == MatchingCost::multiply ? gaps : 0x01010101U, 0U);
  }
#else
  if constexpr (kCost == MatchingCost::census) {
    for (int i = 0; i < kTaps; ++i) sum += __builtin_popcountll(a.rows[i] ^ b.rows[i]);
  } else {
    const auto* const first = reinterpret_cast<const std::uint8_t*>(a.rows);
    const auto* const second = reinterpret_cast<const std::uint8_t*>(b.rows);
    // Left whole, this loop becomes a vector instruction or two.
#ifndef __CUDACC__
#pragma GCC unroll 1
#endif
    for (std::size_t i = 0; i < sizeof(Descriptor); ++i) {
      const int gap = first[i] - second[i];
      sum += kCost == MatchingCost::multiply ? gap * gap : __builtin_abs(gap);
    }
  }
#endif
  return sum;
}

template <MatchingCost kCost>
COSTVOL_HOST_DEVICE int scaled_cost(int raw) {
  if constexpr (kCost == MatchingCost::census) return raw;
  if constexpr (kCost == MatchingCost::subtract) return divide_up(raw, 24);
  return divide_up(3 * static_cast<int>(sqrtf(static_cast<float>(raw))), 16);
}

template <MatchingCost kCost>
COSTVOL_HOST_DEVICE int descriptor_cost(const Descriptor& a, const Descriptor& b) {
  return scaled_cost<kCost>(raw_distance<kCost>(a, b));
}

/// Two images of one size, described for matching from `own` to `other`.
struct DescribedPair {
  MatchingCost cost;
  Size image;
  SplitRaster<Feature> own;
  SplitRaster<Feature> other;

  DescribedPair reversed() const { return {cost, image, other, own}; }

  COSTVOL_HOST_DEVICE static Descriptor at(const SplitRaster<Feature>& features, int x, int y) {
    return load_descriptor(&features(x + kFirstTap, y + kFirstTap), features.stride());
  }
};

}  // namespace costvol::flow
