// Uses costvol::opencv on the sample in the folder that it is given.
#include <costvol/opencv.h>
#include <costvol/opencv_adapters.h>

#include <iostream>

int main(int /*argc*/, char** argv) try {
  const std::filesystem::path scene = std::filesystem::path(argv[1]) / "Motorcycle";
  const costvol::Array left = costvol::opencv::read_image(scene / "im0.png");
  const costvol::Array right = costvol::opencv::read_image(scene / "im1.png");
  const cv::Ptr<cv::StereoMatcher> matcher = costvol::opencv::create_stereo_matcher(0, 64);
  cv::Mat sixteenths;
  matcher->compute(cv::Mat(500, 741, CV_8UC3, left.data()),
                   cv::Mat(500, 741, CV_8UC3, right.data()), sixteenths);

  const costvol::Array truth = costvol::read_disparity(scene / "disp0GT.pfm");
  const double disparity = sixteenths.at<short>(250, 370) / 16.0;
  std::cout << "with_opencv: a disparity of " << disparity << '\n';
  const bool is_drawn = costvol::opencv::draw_disparity(truth, {0, 63}).shape()[1] == 741;
  return std::abs(disparity - truth.at<float>(250, 370)) < 1 && is_drawn ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
