// costvol behind OpenCV's interfaces.
#include "costvol/opencv_adapters.h"
#include "opencv/mat.h"
#include "tests/flow/scenes.h"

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
  const cv::Ptr<cv::StereoMatcher> matcher = opencv::create_stereo_matcher(0, 16);
  for (const int min : {0, -8, 3}) {
    matcher->setMinDisparity(min);
    matcher->setNumDisparities(48);
    cv::Mat result;
    matcher->compute(opencv::to_mat(pair.left), opencv::to_mat(pair.right), result);
    ASSERT_EQ(result.type(), CV_16S);
    const Grid<float> expected =
        match(Context::cpu(), options_for(Preset::accurate, {min, min + 47}), pair).disparity;
    ASSERT_TRUE(std::isnan(expected(71, 75)));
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
