// Uses costvol::costvol on the sample in the folder that it is given.
#include <costvol/depth.h>
#include <costvol/eigen.h>
#include <costvol/error.h>
#include <costvol/io.h>
#include <costvol/scoreboard.h>
#include <costvol/window.h>

#include <iostream>

namespace {

bool throws_its_own_error() {
  try {
    costvol::window_partition_shape({1, 2});
  } catch (const costvol::InvalidArgument&) {
    return true;
  }
  return false;
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const costvol::Dataset samples(argv[1], costvol::Task::stereo);
  const costvol::DatasetPair& pair = samples.pairs().at(0);
  const costvol::Array left = costvol::read_image(pair.first);
  const costvol::ImageSize size = costvol::image_size(left);
  costvol::DepthPipeline pipeline(costvol::Context::automatic(),
                                  costvol::read_rig(pair.calibration).as_rectified(size));
  Eigen::MatrixXf depth(size.height, size.width);
  Eigen::MatrixXf disparity(size.height, size.width);
  pipeline.run(left, costvol::read_image(pair.second),
               {costvol::view_of(depth), {}, costvol::view_of(disparity)});

  const double wrong =
      costvol::score(costvol::view_of(disparity), samples.load_truth(pair).all).outlier_percent();
  std::cout << "with_core: " << depth(250, 370) << " m ahead, " << wrong << " % outliers\n";
  return depth(250, 370) > 2 && depth(250, 370) < 3 && wrong < 8 && throws_its_own_error() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
