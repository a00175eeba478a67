// Colour from YUV with half as many columns of chroma, by BT.601 with limited range.
#pragma once

#include "kernels/common/image.h"

namespace costvol {

struct YuvColour {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
};

/// The weights have 14 fractional bits.
COSTVOL_HOST_DEVICE inline YuvColour colour_of_yuv(int y, int u, int v) {
  const int luma = 19077 * (y - 16) + 8192;
  const auto level = [&](int chroma) {
    return static_cast<std::uint8_t>(clamped((luma + chroma) >> 14, 0, 255));
  };
  return {level(26149 * (v - 128)), level(-6419 * (u - 128) - 13320 * (v - 128)),
          level(33050 * (u - 128))};
}

/// One byte for each pixel, or for each two of a row.
struct YuvSamples {
  const std::uint8_t* first;
  std::int64_t row_stride;
  std::int64_t stride;

  COSTVOL_HOST_DEVICE const std::uint8_t* row(int y) const { return first + y * row_stride; }
};

struct YuvArgs {
  YuvSamples y;
  YuvSamples u;
  YuvSamples v;
  int rows_per_chroma;
  SourceImage rgb;  ///< It is written.

  COSTVOL_HOST_DEVICE void convert(int column, int row) const {
    const int chroma_row = row / rows_per_chroma;
    const YuvColour colour =
        colour_of_yuv(y.row(row)[column * y.stride], u.row(chroma_row)[column / 2 * u.stride],
                      v.row(chroma_row)[column / 2 * v.stride]);
    auto* const to = const_cast<std::uint8_t*>(rgb.pixel<std::uint8_t>(column, row));
    to[0] = colour.red;
    to[rgb.channel_stride] = colour.green;
    to[2 * rgb.channel_stride] = colour.blue;
  }
};

void convert_yuv(const Cpu& cpu, const YuvArgs& args);
void convert_yuv(const Cuda& cuda, const YuvArgs& args);

}  // namespace costvol
