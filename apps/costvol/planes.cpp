#include "planes.h"

#include "core/element_type.h"
#include "matching/white_level.h"

namespace costvol::cli {
namespace {

Array to_planes(const Context& context, const ConstView& image, int planes, double white_level,
                PlanePair::NotFinite not_finite) {
  const Dims& shape = image.shape();
  Array result(DType::float64, {1, planes, shape[0], shape[1]});
  const bool turns_grey = planes < colour_count(image);
  with_element_type(image.dtype(), [&]<class T>(T /*zero*/) {
    for (std::int64_t y = 0; y < shape[0]; ++y) {
      for (std::int64_t x = 0; x < shape[1]; ++x) {
        const auto at = [&](int c) {
          const double value = static_cast<RealFor<T>>(image.at<T>(y, x, c)) / white_level;
          return std::isfinite(value) || not_finite == PlanePair::NotFinite::kept ? value : 0;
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

WhiteLevels matchers_white_levels(const Context& context, const ConstView& first,
                                  const ConstView& second, std::optional<float> given) {
  const auto whites = matching::find_white_levels(context, first, second, given, nullptr);
  return {whites[0].level, whites[1].level};
}

PlanePair::PlanePair(const Context& context, const ConstView& first_image,
                     const ConstView& second_image, const WhiteLevels& whites,
                     NotFinite not_finite) {
  const int planes = std::min(colour_count(first_image), colour_count(second_image));
  first = to_planes(context, first_image, planes, whites[0], not_finite);
  second = to_planes(context, second_image, planes, whites[1], not_finite);
}

double value_of(const Context& context, const Array& result) {
  return copy_to(context, result, Device::cpu()).at<double>(0);
}

}  // namespace costvol::cli
