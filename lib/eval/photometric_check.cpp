#include "check.h"

#include <cmath>

#include "core/message.h"
#include "costvol/ssim.h"
#include "costvol/warp.h"
#include "planes.h"

namespace costvol::cli {
namespace {

// Monodepth2's window. A larger one would lose many pixels around each hole.
const SsimOptions kWindow{SsimResult::mean, SsimBorder::reflect, SsimWindow::box, 3};

Array to_planes(const ConstView& field) {
  const Dims& shape = field.shape();
  const bool is_flow = field.rank() == 3;
  Array planes(DType::float64, {1, is_flow ? 2 : 1, shape[0], shape[1]});
  for (int axis = 0; axis < planes.shape()[1]; ++axis) {
    for (std::int64_t y = 0; y < shape[0]; ++y) {
      for (std::int64_t x = 0; x < shape[1]; ++x) {
        planes.at<double>(0, axis, y, x) =
            is_flow ? field.at<float>(y, x, axis) : field.at<float>(y, x);
      }
    }
  }
  return planes;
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

std::string Check::line() const {
  if (checked_share == 0) return "Check: too few pixels have a value\n";
  return concat(std::fixed, std::setprecision(4), "Check: photometric loss ", photometric_loss,
                " and SSIM ", ssim, " over ", std::setprecision(1), 100 * checked_share,
                " % of the pixels\n");
}

Check check_field(const Context& context, const ConstView& first, const ConstView& second,
                  const ConstView& field, std::optional<float> white_level) {
  const Device device = context.device();
  const PlanePair images(context, first, second,
                         matchers_white_levels(context, first, second, white_level),
                         PlanePair::NotFinite::black);
  const Array warped(DType::float64, images.first.shape(), device);
  const Array inside(DType::float64, {1, 1, field.shape()[0], field.shape()[1]}, device);
  warp(context, images.second, copy_to(context, to_planes(field), device), warped, inside);

  const Mask mask = whole_windows(copy_to(context, inside, Device::cpu()));
  if (mask.count == 0) return {NAN, NAN, 0};
  const Array weights = copy_to(context, mask.weights, device);
  const auto mean_loss = [&](const PhotometricOptions& options) {
    const Array mean(DType::float64, {1}, device);
    photometric_loss(context, images.first, warped, weights, mean, options);
    return value_of(context, mean);
  };
  // With these weights the loss is 1 - SSIM.
  return {mean_loss({kWindow}), 1 - mean_loss({kWindow, 2, 0}),
          static_cast<double>(mask.count) / static_cast<double>(element_count(inside.shape()))};
}

}  // namespace costvol::cli
