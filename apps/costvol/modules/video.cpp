#include "video.h"

#include <cstdlib>
#include <memory>
#include <opencv2/videoio.hpp>
#include <opencv2/videoio/registry.hpp>

namespace {

class Capture final : public costvol::cli::VideoReader {
 public:
  // Other back ends may take a name for a pipeline or a pattern, and print their failures.
  explicit Capture(const char* path)
      : capture_(path,
                 cv::videoio_registry::hasBackend(cv::CAP_FFMPEG) ? cv::CAP_FFMPEG : cv::CAP_ANY) {
    capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 0);  // As for EXIF: it would undo rectification.
  }

  bool is_open() const { return capture_.isOpened(); }

  std::int64_t frame_count() const override {
    const double count = capture_.get(cv::CAP_PROP_FRAME_COUNT);
    return count > 0 && count < 1e12 ? static_cast<std::int64_t>(count) : 0;
  }

  bool advance() override { return capture_.grab(); }

  Frame current() override {
    if (!capture_.retrieve(frame_) || frame_.type() != CV_8UC3) return {};
    return {frame_.data, frame_.rows, frame_.cols, static_cast<std::int64_t>(frame_.step)};
  }

 private:
  cv::VideoCapture capture_;
  cv::Mat frame_;
};

}  // namespace

costvol::cli::VideoReader* costvol_video_module(const char* absolute_path) {
  setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", 0);  // Quiet, unless the user has set it.
  auto capture = std::make_unique<Capture>(absolute_path);
  return capture->is_open() ? capture.release() : nullptr;
}
