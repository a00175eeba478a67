#include "peer.h"

#if COSTVOL_WITH_OPENCV_QUALITY
#include <opencv2/quality/qualityssim.hpp>
#endif

namespace costvol::bench {

std::function<void()> make_ssim_peer([[maybe_unused]] const View& a, [[maybe_unused]] const View& b,
                                     [[maybe_unused]] int threads) {
#if COSTVOL_WITH_OPENCV_QUALITY
  cv::setNumThreads(threads);
  const auto interleaved = [](const View& image) {
    const auto size = [&](int axis) { return static_cast<int>(image.shape()[axis]); };
    return cv::Mat(size(2), size(3), CV_32FC(size(1)), image.data());
  };
  return [first = interleaved(a), second = interleaved(b)] {
    cv::quality::QualitySSIM::compute(first, second, cv::noArray());
  };
#else
  return nullptr;
#endif
}

}  // namespace costvol::bench
