// Between views and cv::Mat.
#pragma once

#include <opencv2/core.hpp>

#include "core/message.h"
#include "costvol/array.h"

namespace costvol::opencv {

/// A copy of a host image.
cv::Mat to_mat(const ConstView& image);

/// A copy, as (height, width, channels).
Array to_array(const cv::Mat& image);

/// Between RGB and OpenCV's BGR, either way. Grey stays as it is.
cv::Mat swap_red_and_blue(const cv::Mat& image);

/// Runs `work`, and turns OpenCV's lack of memory into OutOfMemory.
template <class Work>
auto with_our_errors(const Work& work) {
  try {
    return work();
  } catch (const cv::Exception& error) {
    if (error.code != cv::Error::StsNoMem) throw;
    fail<OutOfMemory>("out of memory on cpu: ", error.err);
  }
}

}  // namespace costvol::opencv
