// costvol behind OpenCV's own interfaces. Link costvol::opencv for these.
//
//   cv::Ptr<cv::StereoMatcher> matcher = costvol::opencv::create_stereo_matcher(0, 128);
//   matcher->compute(left, right, disparity);
#pragma once

#include <opencv2/calib3d.hpp>
#include <opencv2/video/tracking.hpp>

#include "costvol/flow.h"
#include "costvol/stereo.h"

#pragma GCC visibility push(default)
namespace costvol::opencv {

/// The memory of a 2-D matrix or of a part of one, with no copy: (rows, columns) if it has one
/// channel, and else (rows, columns, channels). The matrix must outlive the view.
View view_of(cv::Mat& mat);
ConstView view_of(const cv::Mat& mat);

/// As cv::StereoSGBM::create. `compute` gives CV_16S disparities times 16, and
/// `(min_disparity - 1) * 16` for no value. The range of `options` is not used, and the block size
/// and speckle range are kept but have no effect. Errors are cv::Exception.
cv::Ptr<cv::StereoMatcher> create_stereo_matcher(int min_disparity = 0, int num_disparities = 128,
                                                 const StereoOptions& options = {},
                                                 const Context& context = Context::automatic());

/// As cv::DISOpticalFlow::create. `calc` gives CV_32FC2, and does not read what the flow held
/// before.
cv::Ptr<cv::DenseOpticalFlow> create_optical_flow(const FlowOptions& options = {},
                                                  const Context& context = Context::automatic());

}  // namespace costvol::opencv
#pragma GCC visibility pop
