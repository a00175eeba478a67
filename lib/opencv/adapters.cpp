#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/message.h"
#include "costvol/image_size.h"
#include "costvol/names.h"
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

constexpr const char* kStereoName = "StereoMatcher.costvol";
constexpr const char* kFlowName = "DenseOpticalFlow.costvol";

struct SettingWriter {
  cv::FileStorage& file;

  template <class T>
  void operator()(const char* key, const T& value) const {
    if constexpr (std::is_enum_v<T>) {
      file << key << name_of(value);
    } else if constexpr (std::is_same_v<T, std::int64_t>) {
      file << key << static_cast<double>(value);  // OpenCV 4 has no 64-bit integers.
    } else {
      file << key << +value;
    }
  }
  template <class T>
  void operator()(const char* key, const std::optional<T>& value) const {
    if (value) (*this)(key, *value);
  }
  void operator()(const char* key, const std::filesystem::path& value) const {
    if (!value.empty()) file.write(key, value.string());
  }
};

// A setting that the file lacks keeps its value.
struct SettingReader {
  const cv::FileNode& settings;

  template <class T>
  void operator()(const char* key, T& value) const {
    const cv::FileNode node = settings[key];
    if (node.empty()) return;
    if constexpr (std::is_enum_v<T>) {
      const std::optional<T> choice = choice_named<T>(node.string());
      if (!choice) fail("read: ", key, " is \"", node.string(), "\", which is not a choice");
      value = *choice;
    } else {
      const double number = node.real();
      if (!(node.isInt() || node.isReal()) || std::isnan(number)) {
        fail("read: ", key, " is not a number");
      }
      const double limit = sizeof(T) == 8 ? 0x1p62 : INT32_MAX;
      value = static_cast<T>(std::is_integral_v<T> ? std::clamp(number, -limit, limit) : number);
    }
  }
  template <class T>
  void operator()(const char* key, std::optional<T>& value) const {
    if (!settings[key].empty()) (*this)(key, value.emplace());
  }
  void operator()(const char* key, std::filesystem::path& value) const {
    if (!settings[key].empty()) value = settings[key].string();
  }
};

std::string name_in(const cv::FileNode& settings) {
  return settings.isMap() ? settings["name"].string() : "";
}

template <class Options, class Visit>
void visit_shared_options(Options& options, const Visit& visit) {
  visit("preset", options.preset);
  visit("cost", options.cost);
  visit("whiteLevel", options.white_level);
  visit("weights", options.weights);
}

// As the caller gave them.
struct StereoSettings {
  int min = 0;
  int count = 0;
  StereoOptions options{};
  int block_size = 5;
  int speckle_range = 1;

  StereoOptions for_matcher() const {
    constexpr int kLimit = (1 << 15) / cv::StereoMatcher::DISP_SCALE;
    require_between("stereo: min_disparity", min, 1 - kLimit, kLimit - 1);
    require_between("stereo: num_disparities", count, 1, kLimit - min);
    StereoOptions result = options;
    result.range = {min, min + count - 1};
    result.reach = result.range.max;
    result.speckle_size = std::max(options.speckle_size, 0);
    return result;
  }
};

// The first six have the keys of OpenCV's own matchers.
template <class Settings, class Visit>
void visit_stereo_settings(Settings& settings, const Visit& visit) {
  auto& options = settings.options;
  visit("minDisparity", settings.min);
  visit("numDisparities", settings.count);
  visit("blockSize", settings.block_size);
  visit("speckleWindowSize", options.speckle_size);
  visit("speckleRange", settings.speckle_range);
  visit("disp12MaxDiff", options.left_right_tolerance);
  visit_shared_options(options, visit);
  visit("fill", options.fill);
  visit("memoryLimit", options.memory_limit);
  visit("stepPenalty", options.step_penalty);
  visit("jumpPenalty", options.jump_penalty);
  visit("uniquenessPercent", options.uniqueness_percent);
  visit("correctDrift", options.correct_drift);
  visit("requireEvidence", options.require_evidence);
}

class StereoAdapter final : public cv::StereoMatcher {
 public:
  StereoAdapter(StereoSettings settings, Context context)
      : settings_(std::move(settings)), context_(std::move(context)) {
    matcher();
  }

  void compute(cv::InputArray left, cv::InputArray right, cv::OutputArray disparity) override {
    const cv::Mat left_mat = left.getMat();
    const cv::Mat right_mat = right.getMat();
    pixels_.create(left_mat.size(), CV_32F);
    with_opencv_errors(
        [&] { matcher().match(view_of(left_mat), view_of(right_mat), view_of(pixels_)); });
    // OpenCV has one mark for all that lacks a value, too near or not.
    cv::patchNaNs(pixels_, settings_.min - 1);
    pixels_.setTo(settings_.min - 1, pixels_ > kMaxImageSide);
    if (disparity.fixedType() && disparity.type() == CV_32F) return pixels_.copyTo(disparity);
    pixels_.convertTo(disparity, CV_16S, DISP_SCALE);
  }

  void write(cv::FileStorage& file) const override {
    writeFormat(file);
    file << "name" << kStereoName;
    visit_stereo_settings(settings_, SettingWriter{file});
  }

  void read(const cv::FileNode& node) override {
    with_opencv_errors([&] {
      const std::string name = name_in(node);
      if (!name.starts_with("StereoMatcher.")) {
        fail("read: name is \"", name, "\"; it must be a StereoMatcher's");
      }
      // Our own files leave out the options that are unset.
      StereoSettings settings =
          name == kStereoName ? StereoSettings{settings_.min, settings_.count} : settings_;
      visit_stereo_settings(settings, SettingReader{node});
      settings.for_matcher().validate();
      settings_ = settings;
      matcher_.reset();
    });
  }

  int getMinDisparity() const override { return settings_.min; }
  void setMinDisparity(int value) override { change(settings_.min, value); }
  int getNumDisparities() const override { return settings_.count; }
  void setNumDisparities(int value) override { change(settings_.count, value); }
  int getSpeckleWindowSize() const override { return settings_.options.speckle_size; }
  void setSpeckleWindowSize(int value) override { change(settings_.options.speckle_size, value); }
  int getDisp12MaxDiff() const override { return settings_.options.left_right_tolerance; }
  void setDisp12MaxDiff(int value) override {
    change(settings_.options.left_right_tolerance, value);
  }
  int getBlockSize() const override { return settings_.block_size; }
  void setBlockSize(int value) override { settings_.block_size = value; }
  int getSpeckleRange() const override { return settings_.speckle_range; }
  void setSpeckleRange(int value) override { settings_.speckle_range = value; }
  // `save` makes it a key, and those take no dot.
  cv::String getDefaultName() const override { return "StereoMatcher_costvol"; }

 private:
  // Some programs set every option for every frame.
  void change(int& option, int value) {
    if (std::exchange(option, value) != value) matcher_.reset();
  }

  costvol::StereoMatcher& matcher() {
    if (!matcher_) with_opencv_errors([&] { matcher_.emplace(context_, settings_.for_matcher()); });
    return *matcher_;
  }

  StereoSettings settings_;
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

  void write(cv::FileStorage& file) const override {
    writeFormat(file);
    file << "name" << kFlowName;
    visit_shared_options(matcher_.options(), SettingWriter{file});
  }

  void read(const cv::FileNode& node) override {
    with_opencv_errors([&] {
      if (name_in(node) != kFlowName) {
        fail("read: name is \"", name_in(node), "\"; it must be ", kFlowName);
      }
      FlowOptions options;
      visit_shared_options(options, SettingReader{node});
      matcher_ = FlowMatcher(matcher_.context(), options);
    });
  }

  void collectGarbage() override { matcher_ = FlowMatcher(matcher_.context(), matcher_.options()); }
  cv::String getDefaultName() const override { return "DenseOpticalFlow_costvol"; }

 private:
  FlowMatcher matcher_;
};

}  // namespace

cv::Ptr<cv::StereoMatcher> create_stereo_matcher(int min_disparity, int num_disparities,
                                                 const StereoOptions& options,
                                                 const Context& context) {
  constexpr int kStereoBmCount = 64;
  const int count = num_disparities > 0 ? num_disparities : kStereoBmCount;
  return cv::makePtr<StereoAdapter>(StereoSettings{min_disparity, count, options}, context);
}

cv::Ptr<cv::DenseOpticalFlow> create_optical_flow(const FlowOptions& options,
                                                  const Context& context) {
  return with_opencv_errors([&] { return cv::makePtr<FlowAdapter>(options, context); });
}

}  // namespace costvol::opencv
