#include "peer.h"

#if COSTVOL_WITH_OPENCV_MATCHERS
#include <limits>
#include <opencv2/imgcodecs.hpp>

#include "core/memory.h"
#include "costvol/opencv_adapters.h"
#include "peer_images.h"

namespace costvol::bench {
namespace {

cv::Ptr<cv::StereoSGBM> create_sgbm_3way(DisparityRange range) {
  return cv::StereoSGBM::create(
      range.min, round_up(range.count(), 16), /*blockSize=*/5, /*P1=*/200, /*P2=*/800,
      /*disp12MaxDiff=*/1, /*preFilterCap=*/63, /*uniquenessRatio=*/10,
      /*speckleWindowSize=*/100, /*speckleRange=*/2, cv::StereoSGBM::MODE_SGBM_3WAY);
}

class Sgbm3Way final : public Peer {
 public:
  Sgbm3Way(const ConstView& left, const ConstView& right, DisparityRange range)
      : left_(to_grey(left)), right_(to_grey(right)), matcher_(create_sgbm_3way(range)) {}

  void match() override { matcher_->compute(left_, right_, sixteenths_); }

  Array result() const override {
    Array disparity(DType::float32, {left_.rows, left_.cols});
    cv::Mat pixels(left_.size(), CV_32F, disparity.data());
    sixteenths_.convertTo(pixels, CV_32F, 1.0 / 16);
    pixels.setTo(std::numeric_limits<float>::quiet_NaN(), pixels < matcher_->getMinDisparity());
    return disparity;
  }

 private:
  cv::Mat left_;
  cv::Mat right_;
  cv::Ptr<cv::StereoSGBM> matcher_;
  cv::Mat sixteenths_;
};

}  // namespace

}  // namespace costvol::bench
#endif

namespace costvol::bench {

std::unique_ptr<Peer> make_sgbm_3way([[maybe_unused]] const ConstView& left,
                                     [[maybe_unused]] const ConstView& right,
                                     [[maybe_unused]] DisparityRange range,
                                     [[maybe_unused]] int threads) {
#if COSTVOL_WITH_OPENCV_MATCHERS
  cv::setNumThreads(threads);
  return std::make_unique<Sgbm3Way>(left, right, range);
#else
  return nullptr;
#endif
}

std::function<void()> make_sgbm_file_loop([[maybe_unused]] const std::vector<FramePaths>& frames,
                                          [[maybe_unused]] DisparityRange range,
                                          [[maybe_unused]] int threads) {
#if COSTVOL_WITH_OPENCV_MATCHERS
  cv::setNumThreads(threads);
  return [frames, matcher = create_sgbm_3way(range)] {
    cv::Mat sixteenths;
    cv::Mat levels;
    for (const FramePaths& frame : frames) {
      matcher->compute(cv::imread(frame.left, cv::IMREAD_GRAYSCALE),
                       cv::imread(frame.right, cv::IMREAD_GRAYSCALE), sixteenths);
      sixteenths.convertTo(levels, CV_16U, 16);
      cv::imwrite(frame.output, levels);
    }
  };
#else
  return nullptr;
#endif
}

}  // namespace costvol::bench
