#include "geometry/rectification.h"

#include <opencv2/calib3d.hpp>
#include <opencv2/core/eigen.hpp>

#include "costvol/opencv_rectification.h"

namespace costvol::opencv {
namespace {

template <class Matrix>
cv::Mat to_cv(const Matrix& matrix) {
  cv::Mat mat;
  cv::eigen2cv(matrix, mat);
  return mat;
}

class OpenCvLenses final : public geometry::LensFormulas {
 public:
  // They depend on the pose alone.
  std::array<Eigen::Matrix3d, 2> rotations(const RawRig& raw) const override {
    const cv::Mat ideal = cv::Mat::eye(3, 3, CV_64F);
    cv::Mat found[2];
    cv::Mat unused[3];
    cv::stereoRectify(ideal, cv::noArray(), ideal, cv::noArray(), {2, 2}, to_cv(raw.rotation),
                      to_cv(raw.translation), found[0], found[1], unused[0], unused[1], unused[2]);
    std::array<Eigen::Matrix3d, 2> result;
    cv::cv2eigen(found[0], result[0]);
    cv::cv2eigen(found[1], result[1]);
    return result;
  }

  Array map(const Camera& camera, const Eigen::Matrix3d& rotation, const Eigen::Matrix3d& rectified,
            ImageSize size) const override {
    const cv::Size cv_size(size.width, size.height);
    const cv::Mat distortion =
        camera.distortion.empty() ? cv::Mat::zeros(4, 1, CV_64F) : cv::Mat(camera.distortion);
    Array result(DType::float32, {size.height, size.width, 2});
    std::vector<cv::Mat> planes(2);
    if (camera.lens == Lens::fisheye) {
      cv::fisheye::initUndistortRectifyMap(to_cv(camera.matrix), distortion, to_cv(rotation),
                                           to_cv(rectified), cv_size, CV_32FC1, planes[0],
                                           planes[1]);
    } else {
      cv::initUndistortRectifyMap(to_cv(camera.matrix), distortion, to_cv(rotation),
                                  to_cv(rectified), cv_size, CV_32FC1, planes[0], planes[1]);
    }
    cv::merge(planes, cv::Mat(cv_size, CV_32FC2, result.data()));
    return result;
  }
};

}  // namespace

Rectification rectification_for(const StereoRig& rig, ImageSize images,
                                const RectifyOptions& options) {
  return geometry::rectification_for(OpenCvLenses(), rig, images, options.size, options.zoom);
}

}  // namespace costvol::opencv
