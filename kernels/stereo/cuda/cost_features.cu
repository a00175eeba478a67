#include "kernels/common/cuda/launch.cuh"
#include "kernels/stereo/cost_features.h"

namespace costvol::stereo {
namespace {

__global__ void cost_features_kernel(CostFeaturesArgs args) {
  const auto [x, row] = this_pixel();
  if (x < args.image.width && row < args.rows) write_cost_features(args, x, row);
}

}  // namespace

void cost_features(const Cuda& cuda, const CostFeaturesArgs& args) {
  launch_per_pixel(cuda, cost_features_kernel, {args.image.width, args.rows}, args);
}

}  // namespace costvol::stereo
