#include "planes.h"

#include "core/element_type.h"
#include "matching/white_level.h"

namespace costvol::cli {
namespace {

Array to_planes(const Context& context, const ConstView& image, int planes, double white_level) {
  const Dims& shape = image.shape();
  Array result(DType::float64, {1, planes, shape[0], shape[1]});
  const bool turns_grey = planes < colour_count(image);
  with_element_type(image.dtype(), [&]<class T>(T /*zero*/) {
    for (std::int64_t y = 0; y < shape[0]; ++y) {
      for (std::int64_t x = 0; x < shape[1]; ++x) {
        const auto at = [&](int c) {
          return static_cast<RealFor<T>>(image.at<T>(y, x, c)) / white_level;
        };
        for (int c = 0; c < planes; ++c) {
          result.at<double>(0, c, y, x) = turns_grey ? (at(0) + 2 * at(1) + at(2)) / 4 : at(c);
        }
      }
    }
  });
  return context.device().is_cuda() ? copy_to(context, result, context.device()) : result;
}

}  // namespace

int colour_count(const ConstView& image) { return image.shape()[2] < 3 ? 1 : 3; }

PlanePair::PlanePair(const Context& context, const ConstView& first_image,
                     const ConstView& second_image, std::optional<float> given_white_level) {
  const auto whites =
      matching::find_white_levels(context, first_image, second_image, given_white_level, nullptr);
  const int planes = std::min(colour_count(first_image), colour_count(second_image));
  first = to_planes(context, first_image, planes, whites[0].level);
  second = to_planes(context, second_image, planes, whites[1].level);
  white_level = whites[0].level;
}

double value_of(const Context& context, const Array& result) {
  return copy_to(context, result, Device::cpu()).at<double>(0);
}

}  // namespace costvol::cli
