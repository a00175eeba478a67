#include "costvol/photometric_check.h"

#include <algorithm>
#include <cmath>

#include "core/view_checks.h"
#include "costvol/field.h"
#include "costvol/matching.h"
#include "costvol/ssim.h"
#include "costvol/warp.h"

namespace costvol {
namespace {

// Monodepth2's window. A larger one would lose many pixels around each hole.
const SsimOptions kWindow{SsimResult::mean, SsimBorder::reflect, SsimWindow::box, 3};

// (1, channels, height, width) of `value(x, y, channel)`.
template <class Value>
Array features_like(const ConstView& image, int channels, const Value& value) {
  Array features(DType::float64, {1, channels, image.shape()[0], image.shape()[1]});
  for (int c = 0; c < channels; ++c) {
    for_pixels(image, [&](std::int64_t x, std::int64_t y) {
      features.at<double>(0, c, y, x) = value(x, y, c);
    });
  }
  return features;
}

// As a matcher sees it: what is not finite is black, and colour beside a grey image is grey.
Array as_matched(const ConstView& image, double white_level, int colours) {
  return features_like(image, colours, [&](std::int64_t x, std::int64_t y, int channel) {
    const auto at = [&](int c) {
      const double value = image.number(y, x, c) / white_level;
      return std::isfinite(value) ? value : 0;
    };
    return colours < colour_count(image) ? (at(0) + 2 * at(1) + at(2)) / 4 : at(channel);
  });
}

struct Mask {
  Array weights;
  std::int64_t count = 0;
};

// The pixels whose window holds no sample from outside, which would count against them.
Mask whole_windows(const Array& inside) {
  Mask mask{Array(DType::float64, inside.shape())};
  const std::int64_t height = inside.shape()[2];
  const std::int64_t width = inside.shape()[3];
  const int radius = kWindow.size / 2;
  for (std::int64_t y = 0; y < height; ++y) {
    for (std::int64_t x = 0; x < width; ++x) {
      double weight = 1;
      for (auto i = std::max<std::int64_t>(y - radius, 0); i <= std::min(y + radius, height - 1);
           ++i) {
        for (auto j = std::max<std::int64_t>(x - radius, 0); j <= std::min(x + radius, width - 1);
             ++j) {
          weight *= inside.at<double>(0, 0, i, j);
        }
      }
      mask.weights.at<double>(0, 0, y, x) = weight;
      mask.count += weight > 0 ? 1 : 0;
    }
  }
  return mask;
}

}  // namespace

int colour_count(const ConstView& image) {
  return image.rank() < 3 || image.shape()[2] < 3 ? 1 : 3;
}

Array to_features(const ConstView& image, double white_level) {
  require_host("to_features: image", image);
  if (image.rank() != 2 && (image.rank() != 3 || image.shape()[2] < 1)) {
    fail("to_features: image has shape ", to_string(image.shape()),
         "; it must be (height, width) or (height, width, channels)");
  }
  return features_like(image, colour_count(image), [&](std::int64_t x, std::int64_t y, int c) {
    return image.number(y, x, c) / white_level;
  });
}

PhotometricCheck check_photometry(const Context& context, const ConstView& first,
                                  const ConstView& second, const ConstView& field,
                                  std::optional<float> white_level) {
  const std::array<float, 2> whites = white_levels(context, first, second, white_level);
  require_field("check_photometry: field", field);
  if (size_text(field) != size_text(first)) {
    fail("check_photometry: field is ", size_text(field), " and the images are ", size_text(first),
         "; they must be the same size");
  }
  const Device device = context.device();
  const int colours = std::min(colour_count(first), colour_count(second));
  const Array own = moved_to(context, as_matched(first, whites[0], colours), device);
  const Array other = moved_to(context, as_matched(second, whites[1], colours), device);
  const Array shifts = features_like(
      field, is_flow(field) ? 2 : 1,
      [&](std::int64_t x, std::int64_t y, int axis) { return field.number(y, x, axis); });
  const Array warped(DType::float64, own.shape(), device);
  const Array inside(DType::float64, {1, 1, field.shape()[0], field.shape()[1]}, device);
  warp(context, other, moved_to(context, shifts, device), warped, inside);

  const Mask mask = whole_windows(copy_to(context, inside, Device::cpu()));
  if (mask.count == 0) return {NAN, NAN, 0};
  const Array weights = copy_to(context, mask.weights, device);
  const auto mean_loss = [&](const PhotometricOptions& options) {
    const Array mean(DType::float64, {1}, device);
    photometric_loss(context, own, warped, weights, mean, options);
    return moved_to(context, mean, Device::cpu()).at<double>(0);
  };
  // With these weights the loss is 1 - SSIM.
  return {mean_loss({kWindow}), 1 - mean_loss({kWindow, 2, 0}),
          static_cast<double>(mask.count) / static_cast<double>(element_count(inside.shape()))};
}

}  // namespace costvol
