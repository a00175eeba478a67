// Depth in metres from two raw cameras:  depth-example CALIBRATION LEFT RIGHT
#include <costvol/depth.h>
#include <costvol/io.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: depth-example CALIBRATION LEFT RIGHT");
  const costvol::StereoRig rig = costvol::read_rig(argv[1]);
  const costvol::Array left = costvol::read_image(argv[2]);
  const costvol::Array right = costvol::read_image(argv[3]);
  const costvol::Context context = costvol::Context::automatic();
  costvol::DepthPipeline pipeline(context,
                                  costvol::fit_rig(context, rig, left, right).rectification);
  const costvol::Array depth(costvol::DType::float32, pipeline.map_shape());
  pipeline.run(left, right, {depth});  // Once per frame.
  std::cout << depth.at<float>(depth.shape()[0] / 2, depth.shape()[1] / 2) << " m ahead\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
