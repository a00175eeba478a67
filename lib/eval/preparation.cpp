#include "eval/preparation.h"

#include <algorithm>

#include "costvol/field.h"

namespace costvol::eval {
namespace {

template <class Change>
Array with_each_value(const ConstView& disparity, const Change& change) {
  Array result(DType::float32, disparity.shape());
  for_pixels(disparity, [&](std::int64_t x, std::int64_t y) {
    const float value = disparity.at<float>(y, x);
    result.at<float>(y, x) = std::isfinite(value) ? change(value) : NAN;
  });
  return result;
}

}  // namespace

int reduction_of(const ConstView& result, const GroundTruth& truth) {
  if (result.rank() != 2) return 1;
  for (const int factor : {2, 4}) {
    const Dims shape{factor * result.shape()[0], factor * result.shape()[1]};
    if (truth.widest().shape() == shape) return factor;
  }
  return 1;
}

Array enlarged(const ConstView& disparity, int factor) {
  Array result(DType::float32, {factor * disparity.shape()[0], factor * disparity.shape()[1]});
  for_pixels(result, [&](std::int64_t x, std::int64_t y) {
    result.at<float>(y, x) =
        static_cast<float>(factor) * disparity.at<float>(y / factor, x / factor);
  });
  return result;
}

Array prepared_as_middlebury(const ConstView& disparity, const GroundTruth& truth, int reduction) {
  return with_each_value(disparity, [&](float value) {
    if (truth.disparity_count) {
      // The range is that of the result's own size, whose ndisp is rounded up.
      const int highest = (*truth.disparity_count + reduction - 1) / reduction * reduction;
      value = std::clamp(value, 0.0F, static_cast<float>(highest));
    }
    return truth.is_integer ? std::round(value) : value;
  });
}

Array prepared_as_eth3d(const ConstView& disparity) {
  const auto width = static_cast<float>(disparity.shape()[1]);
  return with_each_value(disparity,
                         [&](float value) { return std::abs(value) > width ? NAN : value; });
}

}  // namespace costvol::eval
