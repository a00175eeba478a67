#include "io/kitti.h"

#include <algorithm>
#include <bit>

#include "costvol/field.h"

namespace costvol::io {
namespace {

constexpr int kLargestLevel = 65535;
// A level of 0 means no value.
constexpr float kDisparityScale = 256;
constexpr float kDisparityLimit = (kLargestLevel + 1.0F) / kDisparityScale;
// The first two channels have u and v, and the third is 1 where there is a value.
constexpr double kFlowScale = 64;
constexpr int kZeroFlow = 32768;

// As std::round, which is a slow call without SSE4. It is exact for a float times a power of 2.
int rounded(double value) { return static_cast<int>(value + std::copysign(0.5, value)); }

// Both store a row whose pixels are `step` floats apart, and count the values that do not fit.
std::int64_t store_disparities(const float* row, std::int64_t step, std::int64_t width,
                               std::uint16_t* pixels) {
  int misfits = 0;
  for (std::int64_t x = 0; x < width; ++x) {
    // With masks in place of branches, the loop is vectorised.
    const float value = row[x * step];
    const int fits = (value >= 0 ? -1 : 0) & (value < kDisparityLimit ? -1 : 0);
    const float level = std::bit_cast<float>(std::bit_cast<int>(value) & fits) * kDisparityScale;
    pixels[x] = std::clamp((static_cast<int>(2 * level) + 1) / 2, 1, kLargestLevel) & fits;
    misfits += (std::isfinite(value) ? 1 : 0) & ~fits;
  }
  return misfits;
}

std::int64_t store_flows(const float* us, const float* vs, std::int64_t step, std::int64_t width,
                         std::uint16_t* pixels) {
  const auto fits = [](double level) {
    return level > -kZeroFlow - 0.5 && level < kLargestLevel - kZeroFlow + 0.5;
  };
  std::int64_t misfits = 0;
  for (std::int64_t x = 0; x < width; ++x, pixels += 3) {
    const double u = us[x * step] * kFlowScale;
    const double v = vs[x * step] * kFlowScale;
    const bool has_value = fits(u) && fits(v);
    pixels[0] = has_value ? rounded(u) + kZeroFlow : 0;
    pixels[1] = has_value ? rounded(v) + kZeroFlow : 0;
    pixels[2] = has_value ? 1 : 0;
    misfits += has_value || std::isnan(u) || std::isnan(v) ? 0 : 1;
  }
  return misfits;
}

}  // namespace

KittiPixels to_kitti(const ConstView& field) {
  const int channels = is_flow(field) ? 3 : 1;
  KittiPixels result{Array(DType::uint16, {field.shape()[0], field.shape()[1], channels})};
  const std::int64_t width = field.shape()[1];
  const std::int64_t step = field.strides()[1];
  for (std::int64_t y = 0; y < field.shape()[0]; ++y) {
    const float* const row = &field.at<float>(y);
    std::uint16_t* const pixels = &result.png.at<std::uint16_t>(y);
    result.misfits += is_flow(field)
                          ? store_flows(row, &field.at<float>(y, 0, 1), step, width, pixels)
                          : store_disparities(row, step, width, pixels);
  }
  return result;
}

Array from_kitti(const ConstView& png) {
  const Dims& shape = png.shape();
  if (png.dtype() != DType::uint16 || shape[2] % 2 == 0) {
    fail<FileError>("it is a ", shape[2], "-channel ", to_string(png.dtype()),
                    " PNG; KITTI's are uint16, with 1 channel for disparity and 3 for flow");
  }
  Array field(DType::float32,
              shape[2] == 1 ? Dims{shape[0], shape[1]} : Dims{shape[0], shape[1], 2});
  for_pixels(field, [&](std::int64_t x, std::int64_t y) {
    const auto level = [&](int channel) { return png.at<std::uint16_t>(y, x, channel); };
    FieldValue value = kNoValue;
    if (!is_flow(field) && level(0) != 0) value.u = level(0) / double{kDisparityScale};
    if (is_flow(field) && level(2) != 0) {
      value = {(level(0) - kZeroFlow) / kFlowScale, (level(1) - kZeroFlow) / kFlowScale};
    }
    set_value(field, x, y, value);
  });
  return field;
}

}  // namespace costvol::io
