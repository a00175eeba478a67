#include "matching/white_level.h"

#include <limits>

#include "core/view_checks.h"
#include "matching/checks.h"

namespace costvol::matching {
namespace {

WhiteLevel measure(const Context& context, const ConstView& first, const ConstView& second,
                   Extremes* on_device) {
  if (first.dtype() == DType::uint8) return {};
  WhiteLevel white{0};
  Extremes* const extremes = first.device().is_cuda() ? on_device : &white.found;
  with_backend(context, first.device(), [&](const auto& backend) {
    find_extremes(backend, {as_source_image(first), as_source_image(second), extremes});
  });
  if (first.device().is_cuda()) white.pending = on_device;
  return white;
}

}  // namespace

std::array<WhiteLevel, 2> find_white_levels(const Context& context, const ConstView& left,
                                            const ConstView& right, std::optional<float> given,
                                            Extremes* on_device) {
  if (given) {
    const auto level_of = [&](const ConstView& image) {
      const bool is_the_shallower = image.dtype() == DType::uint8 && left.dtype() != right.dtype();
      return is_the_shallower ? WhiteLevel{} : WhiteLevel{*given};
    };
    return {level_of(left), level_of(right)};
  }
  if (left.dtype() == right.dtype()) {
    const WhiteLevel shared = measure(context, left, right, on_device);
    return {shared, shared};
  }
  return {measure(context, left, left, on_device),
          measure(context, right, right, left.device().is_cuda() ? on_device + 1 : nullptr)};
}

}  // namespace costvol::matching

namespace costvol {

float full_white(DType dtype) {
  float white = 1;
  with_element_type(dtype, [&]<class T>(T /*zero*/) {
    if constexpr (std::is_integral_v<T>) white = std::numeric_limits<T>::max();
  });
  return white;
}

std::array<float, 2> white_levels(const Context& context, const ConstView& first,
                                  const ConstView& second, std::optional<float> given) {
  matching::check_pair("white_levels", context, {"first", first}, {"second", second});
  matching::check_white_level("white_levels", given);
  require_host("white_levels: first", first);
  const auto whites = matching::find_white_levels(context, first, second, given, nullptr);
  return {whites[0].resolve(first.dtype()), whites[1].resolve(second.dtype())};
}

}  // namespace costvol
