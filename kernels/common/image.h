// Turns a caller's image, of any type and layout, into the grey and colour rasters that stages use.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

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

/// The largest finite channel of a pixel, and at least 0.
template <class T>
COSTVOL_HOST_DEVICE float peak_of(const T* pixel, std::int64_t channel_stride) {
  float peak = 0;
  for (int channel = 0; channel < 3; ++channel) {
    const auto value = static_cast<float>(pixel[channel * channel_stride]);
    peak = value > peak && value <= FLT_MAX ? value : peak;
  }
  return peak;
}

/// A pixel counts toward the peak only as far as the one this far down and right of it bears it
/// out. So hot pixels, rows and columns have no say, even after resampling has smeared them. The
/// step is even, so that both pixels have the same colour in a mosaic.
COSTVOL_HOST_DEVICE inline Offset witness_offset(Size size) {
  constexpr int kStep = 6;
  return {size.width > kStep ? kStep : 0, size.height > kStep ? kStep : 0};
}

/// (x, y) and its witness are inside the image.
template <class T>
COSTVOL_HOST_DEVICE float witnessed_peak(const SourceImage& image, const T* pixel,
                                         std::int64_t channel_stride) {
  const Offset witness = witness_offset(image.size);
  return smaller(peak_of(pixel, channel_stride),
                 peak_of(pixel + witness.y * image.row_stride + witness.x * image.pixel_stride,
                         channel_stride));
}

/// The pixels whose witness is inside the image.
COSTVOL_HOST_DEVICE inline Size witnessed_size(Size size) {
  return {size.width - witness_offset(size).x, size.height - witness_offset(size).y};
}

struct PeakArgs {
  SourceImage first;
  SourceImage second;  ///< Of the same size and type. It may be the first again.
  float* peak;
};

/// Finds the largest witnessed value in two images.
void find_peak(const Cpu& cpu, const PeakArgs& args);
void find_peak(const Cuda& cuda, const PeakArgs& args);

/// A known level, or one that follows from a peak which may not have been computed yet.
struct WhiteLevel {
  float level = 255;
  const float* peak = nullptr;

  COSTVOL_HOST_DEVICE float resolve(DType dtype) const {
    if (peak == nullptr) return level;
    // Resampling pushes a float image a little over 1, which must not make it look black.
    if (dtype != DType::uint16 && *peak < 2) return 1;
    float white = 255;
    while (white < *peak && white < 65535) white = 4 * white + 3;
    return white;
  }
};

struct PixelValues {
  Grey grey;
  Colour colour;
};

/// Red and blue weigh the same, so channel order does not matter. NaN is black.
template <class T>
COSTVOL_HOST_DEVICE PixelValues convert_pixel(const T* pixel, std::int64_t channel_stride,
                                              float to_grey_scale) {
  int sum = 0;
  Colour colour = 0;
  for (int channel = 0; channel < 3; ++channel) {
    const float scaled = static_cast<float>(pixel[channel * channel_stride]) * to_grey_scale;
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
