// Rectification: each output pixel is a bilinear sample of a raw image, at a place that a map
// gives.
#pragma once

#include "kernels/common/image.h"

namespace costvol::geometry {

/// Places are in fixed point. Along each axis, one has the first of two pixels in its high bits,
/// and the second's weight, from 0 to kFullWeight, in its low byte. So both pixels are in the
/// image.
struct RemapTable {
  static constexpr int kWeightBits = 7;
  static constexpr int kFullWeight = 1 << kWeightBits;
  static constexpr int kPixelShift = 8;
  /// In `x`; `y` is 0 there.
  static constexpr std::int32_t kOutside = -1;

  Raster<const std::int32_t> x;
  Raster<const std::int32_t> y;

  /// Half a pixel beyond the outermost centres still counts as inside. `length` is at least 2.
  static std::int32_t encode(float place, int length) {
    if (!(place >= -0.5F && place <= static_cast<float>(length) - 0.5F)) return kOutside;
    const int steps = clamped(static_cast<int>(std::lround(double{place} * kFullWeight)), 0,
                              (length - 1) * kFullWeight);
    const int pixel = smaller(steps / kFullWeight, length - 2);
    return pixel << kPixelShift | (steps - pixel * kFullWeight);
  }
};

/// Both have `channels`, which counts alpha.
struct RemapImage {
  RemapImage(const RemapTable& places, const ConstView& raw, const View& rectified)
      : table(places),
        from(as_source_image(raw)),
        to(as_source_image(rectified)),
        channels(raw.rank() == 3 ? static_cast<int>(raw.shape()[2]) : 1) {
    if (channels == 1) return;
    from.channel_stride = raw.strides()[2];
    to.channel_stride = rectified.strides()[2];
  }

  template <class T>
  COSTVOL_HOST_DEVICE T* output(int x, int y) const {
    return const_cast<T*>(to.pixel<T>(x, y));
  }

  /// The products are exact, so fusing them changes nothing, and every back end has the same bits.
  template <class T>
  COSTVOL_HOST_DEVICE void compute(int x, int y) const {
    using Sum = std::conditional_t<std::is_integral_v<T>, int, double>;
    constexpr int kFull = RemapTable::kFullWeight;
    const std::int32_t across = table.x(x, y);
    const std::int32_t down = table.y(x, y);
    const T* const corner = from.pixel<T>(larger(across, 0) >> RemapTable::kPixelShift,
                                          down >> RemapTable::kPixelShift);
    for (int c = 0; c < channels; ++c) {
      Sum sum = 0;
      for (int i = 0; i < 4; ++i) {
        const int weight = (i % 2 == 0 ? kFull - (across & 255) : across & 255) *
                           (i < 2 ? kFull - (down & 255) : down & 255);
        const T value =
            corner[i % 2 * from.pixel_stride + i / 2 * from.row_stride + c * from.channel_stride];
        if constexpr (std::is_integral_v<T>) {
          sum += weight * value;
        } else if (weight != 0) {
          sum += weight * static_cast<double>(static_cast<float>(value));
        }
      }
      if (across == RemapTable::kOutside) sum = 0;
      T& result = output<T>(x, y)[c * to.channel_stride];
      if constexpr (std::is_integral_v<T>) {
        result = static_cast<T>((sum + kFull * kFull / 2) >> 2 * RemapTable::kWeightBits);
      } else {
        result = static_cast<T>(static_cast<float>(sum / (kFull * kFull)));
      }
    }
  }

  RemapTable table;
  SourceImage from;
  SourceImage to;
  int channels;
};

/// The two outputs have one size.
struct RemapArgs {
  RemapImage left;
  RemapImage right;
};

void remap(const Cpu& cpu, const RemapArgs& args);
void remap(const Cuda& cuda, const RemapArgs& args);

}  // namespace costvol::geometry
