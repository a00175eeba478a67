#include <limits>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "core/memory.h"
#include "opencv/mat.h"
#include "peer.h"

namespace costvol::bench {
namespace {

cv::Mat to_grey(const ConstView& image) {
  cv::Mat mat = opencv::to_mat(image);
  if (mat.channels() >= 3) cv::cvtColor(mat, mat, cv::COLOR_RGB2GRAY);
  return mat;
}

class Sgbm3Way final : public Peer {
 public:
  Sgbm3Way(const ConstView& left, const ConstView& right, DisparityRange range)
      : left_(to_grey(left)),
        right_(to_grey(right)),
        matcher_(cv::StereoSGBM::create(
            range.min, round_up(range.count(), 16), /*blockSize=*/5, /*P1=*/200, /*P2=*/800,
            /*disp12MaxDiff=*/1, /*preFilterCap=*/63, /*uniquenessRatio=*/10,
            /*speckleWindowSize=*/100, /*speckleRange=*/2, cv::StereoSGBM::MODE_SGBM_3WAY)) {}

  void match() override { matcher_->compute(left_, right_, sixteenths_); }

  Array disparity() const override {
    Array result(DType::float32, {left_.rows, left_.cols});
    cv::Mat pixels(left_.size(), CV_32F, result.data());
    sixteenths_.convertTo(pixels, CV_32F, 1.0 / 16);
    pixels.setTo(std::numeric_limits<float>::quiet_NaN(), pixels < matcher_->getMinDisparity());
    return result;
  }

 private:
  cv::Mat left_;
  cv::Mat right_;
  cv::Ptr<cv::StereoSGBM> matcher_;
  cv::Mat sixteenths_;
};

}  // namespace

bool has_peer() { return true; }

std::unique_ptr<Peer> make_peer(const ConstView& left, const ConstView& right, DisparityRange range,
                                int threads) {
  cv::setNumThreads(threads);
  return std::make_unique<Sgbm3Way>(left, right, range);
}

}  // namespace costvol::bench
