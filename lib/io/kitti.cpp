#include "io/kitti.h"

#include <algorithm>

#include "costvol/field.h"

namespace costvol::io {
namespace {

constexpr double kLargestLevel = 65535;
// A level of 0 means no value.
constexpr double kDisparityScale = 256;
// The first two channels have u and v, and the third is 1 where there is a value.
constexpr double kFlowScale = 64;
constexpr double kZeroFlow = 32768;

// Both give false, and leave the pixel alone, if the value does not fit.
bool store_disparity(double disparity, std::uint16_t* pixel) {
  if (!(disparity >= 0 && disparity * kDisparityScale < kLargestLevel + 1)) return false;
  *pixel = static_cast<std::uint16_t>(
      std::clamp(std::round(disparity * kDisparityScale), 1.0, kLargestLevel));
  return true;
}

bool store_flow(FieldValue flow, std::uint16_t* pixel) {
  const double u = std::round(flow.u * kFlowScale) + kZeroFlow;
  const double v = std::round(flow.v * kFlowScale) + kZeroFlow;
  if (!(u >= 0 && u <= kLargestLevel && v >= 0 && v <= kLargestLevel)) return false;
  pixel[0] = static_cast<std::uint16_t>(u);
  pixel[1] = static_cast<std::uint16_t>(v);
  pixel[2] = 1;
  return true;
}

}  // namespace

KittiPixels to_kitti(const ConstView& field) {
  const int channels = is_flow(field) ? 3 : 1;
  KittiPixels result{Array(DType::uint16, {field.shape()[0], field.shape()[1], channels})};
  for_pixels(field, [&](std::int64_t x, std::int64_t y) {
    const FieldValue value = value_at(field, x, y);
    std::uint16_t* const pixel = &result.png.at<std::uint16_t>(y, x);
    if (is_flow(field) ? store_flow(value, pixel) : store_disparity(value.u, pixel)) return;
    std::fill_n(pixel, channels, 0);
    const bool is_empty =
        is_flow(field) ? std::isnan(value.u) || std::isnan(value.v) : !value.has_value();
    if (!is_empty) ++result.misfits;
  });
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
    if (!is_flow(field) && level(0) != 0) value.u = level(0) / kDisparityScale;
    if (is_flow(field) && level(2) != 0) {
      value = {(level(0) - kZeroFlow) / kFlowScale, (level(1) - kZeroFlow) / kFlowScale};
    }
    set_value(field, x, y, value);
  });
  return field;
}

}  // namespace costvol::io
