#include "peer.h"

#if COSTVOL_WITH_OPENCV_OPTFLOW
#include <opencv2/optflow.hpp>
#endif
#if COSTVOL_WITH_OPENCV_VIDEO
#include <opencv2/video/tracking.hpp>

#include "peer_images.h"

namespace costvol::bench {
namespace {

class FlowPeer final : public Peer {
 public:
  FlowPeer(cv::Ptr<cv::DenseOpticalFlow> method, cv::Mat first, cv::Mat second, int threads)
      : method_(std::move(method)), first_(std::move(first)), second_(std::move(second)) {
    cv::setNumThreads(threads);
  }

  void match() override {
    flow_.release();  // DIS would start from it.
    method_->calc(first_, second_, flow_);
  }
  Array result() const override { return opencv::to_array(flow_); }

 private:
  cv::Ptr<cv::DenseOpticalFlow> method_;
  cv::Mat first_;
  cv::Mat second_;
  cv::Mat flow_;
};

}  // namespace
}  // namespace costvol::bench
#endif

namespace costvol::bench {

std::unique_ptr<Peer> make_dis_medium([[maybe_unused]] const ConstView& first,
                                      [[maybe_unused]] const ConstView& second,
                                      [[maybe_unused]] int threads) {
#if COSTVOL_WITH_OPENCV_VIDEO
  return std::make_unique<FlowPeer>(cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_MEDIUM),
                                    to_grey(first), to_grey(second), threads);
#else
  return nullptr;
#endif
}

std::unique_ptr<Peer> make_dense_rlof([[maybe_unused]] const ConstView& first,
                                      [[maybe_unused]] const ConstView& second,
                                      [[maybe_unused]] int threads) {
#if COSTVOL_WITH_OPENCV_OPTFLOW
  // It samples every sixth pixel each way, and fails with 32767 samples or more.
  if (first.shape()[0] * first.shape()[1] > 1'100'000) return nullptr;
  return std::make_unique<FlowPeer>(cv::optflow::createOptFlow_DenseRLOF(), to_bgr(first),
                                    to_bgr(second), threads);
#else
  return nullptr;
#endif
}

}  // namespace costvol::bench
