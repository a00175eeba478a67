// 8-bit images as OpenCV's methods want them.
#pragma once

#include <opencv2/imgproc.hpp>

#include "opencv/mat.h"

namespace costvol::bench {

inline cv::Mat to_grey(const ConstView& image) {
  cv::Mat mat = opencv::to_mat(image);
  if (mat.channels() >= 3) cv::cvtColor(mat, mat, cv::COLOR_RGB2GRAY);
  return mat;
}

inline cv::Mat to_bgr(const ConstView& image) {
  cv::Mat mat = opencv::to_mat(image);
  cv::cvtColor(mat, mat, mat.channels() >= 3 ? cv::COLOR_RGB2BGR : cv::COLOR_GRAY2BGR);
  return mat;
}

}  // namespace costvol::bench
