// costvol behind OpenCV's interfaces.
#include "costvol/opencv_adapters.h"
#include "opencv/mat.h"
#include "tests/flow/scenes.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

TEST(Adapters, AViewSharesAMatsMemory) {
  cv::Mat whole(10, 20, CV_16UC3);
  cv::Mat part = whole(cv::Rect(3, 2, 7, 5));
  const View view = opencv::view_of(part);
  EXPECT_EQ(view.shape(), Dims({5, 7, 3}));
  EXPECT_EQ(&view.at<std::uint16_t>(4, 6, 2), &whole.at<cv::Vec3w>(6, 9)[2]);
  EXPECT_THAT(error_from([] { opencv::view_of(cv::Mat(2, 2, CV_32S)); }),
              testing::HasSubstr("CV_32SC1"));
}

TEST(Adapters, TheStereoMatcherGivesSixteenthsAndOpenCvsInvalidValue) {
  const Pair pair = box_pair(240, 150);
  // A blank part has no values.
  for (const Array& image : {pair.left, pair.right})
    std::memset(image.data(), 255, 40 * image.strides()[0]);
  const cv::Ptr<cv::StereoMatcher> matcher = opencv::create_stereo_matcher(0, 16);
  for (const int min : {0, -8, 3}) {
    matcher->setMinDisparity(min);
    matcher->setNumDisparities(48);
    cv::Mat result;
    matcher->compute(opencv::to_mat(pair.left), opencv::to_mat(pair.right), result);
    ASSERT_EQ(result.type(), CV_16S);
    const Grid<float> expected =
        match(Context::cpu(), options_for(Preset::accurate, {min, min + 47}), pair).disparity;
    ASSERT_THAT(expected.values, testing::Contains(testing::IsNan()));
    EXPECT_TRUE(same_bits(
        reference::grid_like<int>(expected,
                                  [&](int x, int y) { return result.at<std::int16_t>(y, x); }),
        reference::grid_like<int>(expected, [&](int x, int y) {
          return std::isnan(expected(x, y)) ? 16 * (min - 1) : std::lrint(16 * expected(x, y));
        })));
  }
  cv::Mat unused;
  EXPECT_THROW(matcher->compute(cv::Mat(4, 4, CV_8U), cv::Mat(4, 5, CV_8U), unused), cv::Exception);
  EXPECT_THROW(matcher->compute(cv::Mat(), cv::Mat(), unused), cv::Exception);
  EXPECT_THROW(opencv::create_stereo_matcher(0, 4000), cv::Exception);
}

TEST(Adapters, WhatIsTooNearIsInvalid) {
  const Pair pair = shifted_pair(480, 160, 150, 8);
  cv::Mat result;
  opencv::create_stereo_matcher(0, 128)->compute(opencv::to_mat(pair.left),
                                                 opencv::to_mat(pair.right), result);
  EXPECT_LT(cv::countNonZero(result(cv::Rect(200, 20, 240, 120)) != -16), 240 * 120 / 50);
}

cv::Mat disparity_by(cv::StereoMatcher& matcher) {
  const Pair pair = box_pair(240, 150);
  cv::Mat result;
  matcher.compute(opencv::to_mat(pair.left), opencv::to_mat(pair.right), result);
  return result;
}

TEST(Adapters, TheStereoMatcherTakesWhatOpenCvsDo) {
  const cv::Ptr<cv::StereoMatcher> matcher = opencv::create_stereo_matcher(0, 0);
  EXPECT_EQ(matcher->getNumDisparities(), cv::StereoBM::create(0)->getNumDisparities());
  matcher->setSpeckleWindowSize(0);
  matcher->setDisp12MaxDiff(1'000'000);
  const cv::Mat unfiltered = disparity_by(*matcher);
  matcher->setSpeckleWindowSize(-1);
  matcher->setDisp12MaxDiff(-5);
  matcher->setSpeckleRange(-1);
  matcher->setBlockSize(0);
  EXPECT_EQ(cv::norm(disparity_by(*matcher), unfiltered), 0);
  EXPECT_EQ(matcher->getSpeckleWindowSize(), -1);

  const Pair pair = box_pair(240, 150);
  cv::Mat1f pixels;
  matcher->compute(opencv::to_mat(pair.left), opencv::to_mat(pair.right), pixels);
  EXPECT_NEAR(pixels(75, 120), unfiltered.at<std::int16_t>(75, 120) / 16.0, 0.04);
}

TEST(Adapters, TheHeadersRightMatcherMirrorsTheLeft) {
  const Pair pair = shifted_pair(120, 60, 9);
  cv::Mat1f pixels;
  opencv::create_stereo_matcher(1 - 2 - 16, 16)
      ->compute(opencv::to_mat(pair.right), opencv::to_mat(pair.left), pixels);
  EXPECT_NEAR(pixels(30, 60), -9, 0.1);
}

class AdapterFiles : public FolderTest {
 protected:
  std::string saved(const cv::Algorithm& algorithm, const std::string& name) const {
    algorithm.save((folder / name).string());
    return contents_of(folder / name);
  }
  void load(cv::Algorithm& algorithm, const std::string& name) const {
    const cv::FileStorage file((folder / name).string(), cv::FileStorage::READ);
    algorithm.read(file.getFirstTopLevelNode());
  }
};

TEST_F(AdapterFiles, KeepEveryOption) {
  StereoOptions options = options_for(Preset::fast, {});
  options.cost = MatchingCost::abs_diff;
  options.fill = true;
  options.white_level = 200.5F;
  options.memory_limit = std::int64_t{5} << 30;
  options.step_penalty = 7;
  options.uniqueness_percent = 9;
  StereoOptions others;
  others.jump_penalty = 1;
  for (const std::string name : {"saved.yml", "saved.xml", "saved.json"}) {
    const auto matcher = opencv::create_stereo_matcher(-3, 40, options);
    const auto loaded = opencv::create_stereo_matcher(0, 16, others);
    const std::string text = saved(*matcher, name);
    load(*loaded, name);
    EXPECT_EQ(saved(*loaded, name), text);
    EXPECT_EQ(cv::norm(disparity_by(*loaded), disparity_by(*matcher)), 0);

    const std::string flow_text =
        saved(*opencv::create_optical_flow({Preset::fast, MatchingCost::subtract, 1023}), name);
    EXPECT_THAT(flow_text, testing::HasSubstr("subtract"));
    const auto flow = opencv::create_optical_flow();
    load(*flow, name);
    EXPECT_EQ(saved(*flow, name), flow_text);
    EXPECT_THROW(load(*loaded, name), cv::Exception);
  }
}

TEST_F(AdapterFiles, MayComeFromOpenCvsMatchersButNotBeWrong) {
  const auto matcher = opencv::create_stereo_matcher();
  saved(*cv::StereoSGBM::create(4, 32), "sgbm.yml");
  load(*matcher, "sgbm.yml");
  EXPECT_EQ(matcher->getNumDisparities(), 32);
  for (const std::string line : {"preset: slow", "numDisparities: 1e30", "stepPenalty: high"}) {
    write("bad.yml",
          "%YAML:1.0\nit:\n  name: StereoMatcher.costvol\n  minDisparity: 9\n  " + line + "\n");
    EXPECT_THAT([&] { load(*matcher, "bad.yml"); },
                testing::ThrowsMessage<cv::Exception>(testing::ContainsRegex("(read|stereo): ")));
    EXPECT_EQ(matcher->getMinDisparity(), 4);
  }
  EXPECT_THROW(matcher->read(cv::FileNode()), cv::Exception);
}

TEST(Adapters, TheOpticalFlowGivesTwoChannels) {
  const Pair pair = moving_pair(120, 80, shift(4, -2));
  const cv::Ptr<cv::DenseOpticalFlow> method = opencv::create_optical_flow({Preset::fast});
  for (int turn = 0; turn < 2; ++turn) {
    cv::Mat flow;
    method->calc(opencv::to_mat(pair.left), opencv::to_mat(pair.right), flow);
    ASSERT_EQ(flow.type(), CV_32FC2);
    EXPECT_LT(cv::norm(flow.at<cv::Vec2f>(40, 60) - cv::Vec2f(4, -2)), 0.05);
    method->collectGarbage();
  }
}

}  // namespace
}  // namespace costvol::test
