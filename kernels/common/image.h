// Turns a caller's image, of any type and layout, into the grey and colour rasters that stages use.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/backend.h"
#include "core/element_type.h"
#include "kernels/common/raster.h"

namespace costvol {

/// Grey has 8 whole and 8 fractional bits, so deep images and dark colours keep their detail.
using Grey = std::uint16_t;
inline constexpr float kWhiteGrey = 255 * 256;
/// Three 8-bit channels in the low bytes.
using Colour = std::uint32_t;

struct SourceImage {
  const void* data = nullptr;
  DType dtype = DType::uint8;
  Size size;
  std::int64_t row_stride = 0;
  std::int64_t pixel_stride = 0;
  std::int64_t channel_stride = 0;  ///< 0 for grey, which then reads as three equal channels.

  template <class T>
  COSTVOL_HOST_DEVICE const T* pixel(int x, int y) const {
    return static_cast<const T*>(data) + y * row_stride + x * pixel_stride;
  }
};

inline SourceImage as_source_image(const ConstView& view) {
  const bool has_colour = view.rank() == 3 && view.shape()[2] >= 3;
  return {view.data(),       view.dtype(),      size_of_image(view),
          view.strides()[0], view.strides()[1], has_colour ? view.strides()[2] : 0};
}

/// Floats as numbers that rise with them, so that an integer maximum finds the highest. 0 is none.
using Rank = std::uint32_t;

COSTVOL_HOST_DEVICE inline Rank rank_of(float value) {
  Rank bits = 0;
  memcpy(&bits, &value, sizeof bits);
  // A negative float falls as its bits rise, so those are inverted. The others move above them.
  return fabsf(value) <= FLT_MAX ? (bits >> 31 != 0 ? ~bits : bits | 1U << 31) : 0;
}

COSTVOL_HOST_DEVICE inline float value_ranked(Rank rank) {
  const Rank bits = rank == 0 ? 0 : rank >> 31 != 0 ? rank & ~(1U << 31) : ~rank;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/// Of finite values. The lowest leaves 0 out, which marks the rim of a rectified image.
struct Extremes {
  Rank highest;
  Rank negated_lowest;

  COSTVOL_HOST_DEVICE void include(Extremes other) {
    highest = larger(highest, other.highest);
    negated_lowest = larger(negated_lowest, other.negated_lowest);
  }
};

template <class T>
COSTVOL_HOST_DEVICE Extremes extremes_of(const T* pixel, std::int64_t channel_stride) {
  Extremes extremes{};
  for (int channel = 0; channel < 3; ++channel) {
    const auto value = static_cast<float>(pixel[channel * channel_stride]);
    extremes.include({rank_of(value), value == 0 ? 0 : rank_of(-value)});
  }
  return extremes;
}

/// A pixel counts toward the extremes only as far as two others bear it out, which lie down and
/// right of it. So hot pixels, rows, columns and small blobs have no say, even after resampling has
/// smeared them. The steps are even, so that all three have the same colour in a mosaic.
COSTVOL_HOST_DEVICE inline Offset witness_offset(Size size, int witness) {
  const Offset step = witness == 0 ? Offset{6, 6} : Offset{14, 2};
  return {size.width > step.x ? step.x : 0, size.height > step.y ? step.y : 0};
}

/// The pixel's witnesses are inside the image.
template <class T>
COSTVOL_HOST_DEVICE Extremes witnessed_extremes(const SourceImage& image, const T* pixel,
                                                std::int64_t channel_stride) {
  Extremes agreed = extremes_of(pixel, channel_stride);
  for (int i = 0; i < 2; ++i) {
    const Offset step = witness_offset(image.size, i);
    const Extremes witness = extremes_of(
        pixel + step.y * image.row_stride + step.x * image.pixel_stride, channel_stride);
    agreed = {smaller(agreed.highest, witness.highest),
              smaller(agreed.negated_lowest, witness.negated_lowest)};
  }
  return agreed;
}

/// The pixels whose witnesses are inside the image.
COSTVOL_HOST_DEVICE inline Size witnessed_size(Size size) {
  const Offset first = witness_offset(size, 0);
  const Offset second = witness_offset(size, 1);
  return {size.width - larger(first.x, second.x), size.height - larger(first.y, second.y)};
}

struct ExtremesArgs {
  SourceImage first;
  SourceImage second;  ///< Of the same size and type. It may be the first again.
  Extremes* extremes;
};

/// Finds the witnessed extremes of two images.
void find_extremes(const Cpu& cpu, const ExtremesArgs& args);
void find_extremes(const Cuda& cuda, const ExtremesArgs& args);

/// A value's grey is (value - black) factor.
struct GreyScale {
  float black;
  float factor;
};

/// A known level, or one that follows from extremes, which a GPU may not have found yet.
struct WhiteLevel {
  float level = 255;  ///< 0 if it follows from the extremes.
  Extremes found = {};
  const Extremes* pending = nullptr;
  /// Values that fill no usual range are stretched. That suits matching, and not a cloud's colours.
  bool stretches = true;

  COSTVOL_HOST_DEVICE Extremes extremes() const { return pending != nullptr ? *pending : found; }

  COSTVOL_HOST_DEVICE float resolve(DType dtype) const {
    if (level > 0) return level;
    const float highest = value_ranked(extremes().highest);
    // Resampling pushes a float image a little over 1, which must not make it look black.
    if (dtype != DType::uint16 && highest < 2) return 1;
    float white = 255;
    while (white < highest && white < 65535) white = 4 * white + 3;
    return white;
  }

  COSTVOL_HOST_DEVICE GreyScale scale(DType dtype) const {
    const float white = resolve(dtype);
    const float highest = value_ranked(extremes().highest);
    const float lowest = -value_ranked(extremes().negated_lowest);
    const bool fits = lowest >= -white / 16 && highest <= 1.125F * white;
    const bool is_usual = fits && (!stretches || highest - lowest >= white / 4);
    if (level > 0 || is_usual || highest <= lowest) return {0, kWhiteGrey / white};
    return {lowest, kWhiteGrey / (highest - lowest)};
  }
};

struct PixelValues {
  Grey grey;
  Colour colour;
};

/// Red and blue weigh the same, so channel order does not matter. NaN is black.
template <class T>
COSTVOL_HOST_DEVICE PixelValues convert_pixel(const T* pixel, std::int64_t channel_stride,
                                              GreyScale scale) {
  int sum = 0;
  Colour colour = 0;
  for (int channel = 0; channel < 3; ++channel) {
    const float scaled =
        (static_cast<float>(pixel[channel * channel_stride]) - scale.black) * scale.factor;
    const auto level = static_cast<int>(rintf(scaled > 0 ? smaller(scaled, kWhiteGrey) : 0.0F));
    sum += channel == 1 ? 2 * level : level;
    colour |= static_cast<Colour>((level + 128) >> 8) << (8 * channel);
  }
  return {static_cast<Grey>((sum + 2) >> 2), colour};
}

/// The largest difference in any channel: the strength of an edge.
COSTVOL_HOST_DEVICE inline int colour_distance(Colour a, Colour b) {
#ifdef __CUDA_ARCH__
  const Colour differences = __vabsdiffu4(a, b);
  return max(max(differences & 255, (differences >> 8) & 255), differences >> 16);
#else
  int distance = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    const int difference = static_cast<int>(a >> shift & 255) - static_cast<int>(b >> shift & 255);
    distance = larger(distance, magnitude(difference));
  }
  return distance;
#endif
}

struct ConvertImageArgs {
  SourceImage image;
  WhiteLevel white;
  Raster<Grey> grey;
  Raster<Colour> colour;
};

void convert_image(const Cpu& cpu, const ConvertImageArgs& args);
void convert_image(const Cuda& cuda, const ConvertImageArgs& args);
/// One row, on the calling thread.
void convert_image_row(const ConvertImageArgs& args, int y);

}  // namespace costvol
