#include <utility>

#include "core/message.h"
#include "costvol/opencv_adapters.h"

namespace costvol::opencv {
namespace {

// Code that is written for OpenCV catches only its exceptions.
template <class Work>
auto with_opencv_errors(const Work& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    CV_Error(cv::Error::StsBadArg, error.what());
  } catch (const Error& error) {
    CV_Error(cv::Error::StsError, error.what());
  }
}

class StereoAdapter final : public cv::StereoMatcher {
 public:
  StereoAdapter(int min_disparity, int num_disparities, const StereoOptions& options,
                Context context)
      : min_(min_disparity),
        count_(num_disparities),
        options_(options),
        context_(std::move(context)) {
    matcher();
  }

  void compute(cv::InputArray left, cv::InputArray right, cv::OutputArray disparity) override {
    const cv::Mat left_mat = left.getMat();
    const cv::Mat right_mat = right.getMat();
    pixels_.create(left_mat.size(), CV_32F);
    with_opencv_errors(
        [&] { matcher().match(view_of(left_mat), view_of(right_mat), view_of(pixels_)); });
    cv::patchNaNs(pixels_, min_ - 1);
    pixels_.convertTo(disparity, CV_16S, DISP_SCALE);
  }

  int getMinDisparity() const override { return min_; }
  void setMinDisparity(int value) override { change(min_, value); }
  int getNumDisparities() const override { return count_; }
  void setNumDisparities(int value) override { change(count_, value); }
  int getSpeckleWindowSize() const override { return options_.speckle_size; }
  void setSpeckleWindowSize(int value) override { change(options_.speckle_size, value); }
  int getDisp12MaxDiff() const override { return options_.left_right_tolerance; }
  void setDisp12MaxDiff(int value) override { change(options_.left_right_tolerance, value); }
  int getBlockSize() const override { return block_size_; }
  void setBlockSize(int value) override { block_size_ = value; }
  int getSpeckleRange() const override { return speckle_range_; }
  void setSpeckleRange(int value) override { speckle_range_ = value; }
  cv::String getDefaultName() const override { return "StereoMatcher.costvol"; }

 private:
  // Some programs set every option for every frame.
  void change(int& option, int value) {
    if (std::exchange(option, value) != value) matcher_.reset();
  }

  costvol::StereoMatcher& matcher() {
    return *with_opencv_errors([&] {
      if (matcher_) return &*matcher_;
      constexpr int kLimit = (1 << 15) / DISP_SCALE;
      require_between("stereo: min_disparity", min_, 1 - kLimit, kLimit - 1);
      require_between("stereo: num_disparities", count_, 1, kLimit - min_);
      options_.range = {min_, min_ + count_ - 1};
      return &matcher_.emplace(context_, options_);
    });
  }

  int min_;
  int count_;
  int block_size_ = 5;
  int speckle_range_ = 1;
  StereoOptions options_;
  Context context_;
  std::optional<costvol::StereoMatcher> matcher_;
  cv::Mat pixels_;
};

class FlowAdapter final : public cv::DenseOpticalFlow {
 public:
  FlowAdapter(const FlowOptions& options, const Context& context) : matcher_(context, options) {}

  void calc(cv::InputArray first, cv::InputArray second, cv::InputOutputArray flow) override {
    const cv::Mat first_mat = first.getMat();
    const cv::Mat second_mat = second.getMat();
    flow.create(first_mat.size(), CV_32FC2);
    cv::Mat result = flow.getMat();
    with_opencv_errors(
        [&] { matcher_.match(view_of(first_mat), view_of(second_mat), view_of(result)); });
  }

  void collectGarbage() override { matcher_ = FlowMatcher(matcher_.context(), matcher_.options()); }
  cv::String getDefaultName() const override { return "DenseOpticalFlow.costvol"; }

 private:
  FlowMatcher matcher_;
};

}  // namespace

cv::Ptr<cv::StereoMatcher> create_stereo_matcher(int min_disparity, int num_disparities,
                                                 const StereoOptions& options,
                                                 const Context& context) {
  return cv::makePtr<StereoAdapter>(min_disparity, num_disparities, options, context);
}

cv::Ptr<cv::DenseOpticalFlow> create_optical_flow(const FlowOptions& options,
                                                  const Context& context) {
  return with_opencv_errors([&] { return cv::makePtr<FlowAdapter>(options, context); });
}

}  // namespace costvol::opencv
