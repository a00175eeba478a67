#include "opencv/mat.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/message.h"
#include "costvol/opencv_adapters.h"

namespace costvol::opencv {
namespace {

struct Depth {
  DType dtype;
  int code;
};

constexpr std::array<Depth, 5> kDepths = {{{DType::uint8, CV_8U},
                                           {DType::uint16, CV_16U},
                                           {DType::float16, CV_16F},
                                           {DType::float32, CV_32F},
                                           {DType::float64, CV_64F}}};

}  // namespace

View view_of(cv::Mat& mat) {
  const auto* const depth = std::ranges::find(kDepths, mat.depth(), &Depth::code);
  if (depth == kDepths.end() || mat.dims > 2) {
    fail("view_of: mat is ", cv::typeToString(mat.type()), " with ", mat.dims,
         " axes; it must have 2, and be 8U, 16U or float");
  }
  Dims shape{mat.rows, mat.cols};
  Dims strides{mat.empty() ? 0 : static_cast<std::int64_t>(mat.step1()), mat.channels()};
  if (mat.channels() > 1) {
    shape.push_back(mat.channels());
    strides.push_back(1);
  }
  return {mat.data, depth->dtype, shape, strides};
}

ConstView view_of(const cv::Mat& mat) { return view_of(const_cast<cv::Mat&>(mat)); }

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
