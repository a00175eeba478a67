// costvol behind OpenCV's own interfaces. Link costvol::opencv for these.
//
//   cv::Ptr<cv::StereoMatcher> matcher = costvol::opencv::create_stereo_matcher(0, 128);
//   matcher->compute(left, right, disparity);
#pragma once

#include <opencv2/video/tracking.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/stereo.hpp>
#else
#include <opencv2/calib3d.hpp>
#endif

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
///
/// As with cv::StereoBM, a cv::Mat1f gets disparities in pixels, and a `num_disparities` below 1
/// means 64. `write` and `save` store all options but not the context. `read` also takes what
/// OpenCV's matchers wrote, and from that the settings of cv::StereoMatcher.
///
/// ximgproc's createDisparityWLSFilter and createRightMatcher take only OpenCV's own matchers. Use
/// createDisparityWLSFilterGeneric instead. Its confidence needs the right view's map, which is
///
///   create_stereo_matcher(1 - min_disparity - num_disparities, num_disparities)
///       ->compute(right, left, right_disparity);
cv::Ptr<cv::StereoMatcher> create_stereo_matcher(int min_disparity = 0, int num_disparities = 128,
                                                 const StereoOptions& options = {},
                                                 const Context& context = Context::automatic());

/// As cv::DISOpticalFlow::create. `calc` gives CV_32FC2, and does not read what the flow held
/// before. `write`, `save` and `read` cover the options.
cv::Ptr<cv::DenseOpticalFlow> create_optical_flow(const FlowOptions& options = {},
                                                  const Context& context = Context::automatic());

}  // namespace costvol::opencv
#pragma GCC visibility pop
