#include "opencv/mat.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/message.h"

namespace costvol::opencv {
namespace {

struct Depth {
  DType dtype;
  int code;
};

constexpr std::array<Depth, 4> kDepths = {{{DType::uint8, CV_8U},
                                           {DType::uint16, CV_16U},
                                           {DType::float32, CV_32F},
                                           {DType::float64, CV_64F}}};

}  // namespace

cv::Mat to_mat(const ConstView& image) {
  const Dims& shape = image.shape();
  const auto* const depth = std::ranges::find(kDepths, image.dtype(), &Depth::dtype);
  if (depth == kDepths.end()) fail("OpenCV takes no ", to_string(image.dtype()), " images");
  cv::Mat mat(static_cast<int>(shape[0]), static_cast<int>(shape[1]),
              CV_MAKETYPE(depth->code, shape.rank() == 3 ? static_cast<int>(shape[2]) : 1));
  copy(Context::cpu(1), image, View(mat.data, image.dtype(), shape, dense_strides(shape)));
  return mat;
}

Array to_array(const cv::Mat& image) {
  const auto* const depth = std::ranges::find(kDepths, image.depth(), &Depth::code);
  if (depth == kDepths.end()) fail<FileError>("its samples must be uint8, uint16 or float");
  Array array(depth->dtype, {image.rows, image.cols, image.channels()});
  image.copyTo(cv::Mat(image.size(), image.type(), array.data()));
  return array;
}

cv::Mat swap_red_and_blue(const cv::Mat& image) {
  if (image.channels() < 3) return image;
  std::vector<cv::Mat> channels;
  cv::split(image, channels);
  std::swap(channels[0], channels[2]);
  cv::Mat swapped;
  cv::merge(channels, swapped);
  return swapped;
}

}  // namespace costvol::opencv
