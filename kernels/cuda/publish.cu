#include "kernels/publish.h"

#include "kernels/cuda/launch.cuh"

namespace costvol::kernels {
namespace {

__global__ void publish_kernel(PublishArgs args) {
  const auto [x, y] = this_pixel();
  if (!args.size.contains(x, y)) return;
  const Offset from{args.origin.x + x, args.origin.y + y};
  const Disparity value = args.disparity(from.x, from.y);
  args.disparity_map(x, y) = to_pixels(value, args.sign);
  if (args.confidence_map.data == nullptr) return;
  args.confidence_map(x, y) =
      confidence_of(value, args.candidates.first, args.matches.winners(from.x, from.y),
                    args.matches.rivals(from.x, from.y));
}

}  // namespace

void publish(const Cuda& cuda, const PublishArgs& args) {
  launch_per_pixel(cuda, publish_kernel, args.size, args);
}

}  // namespace costvol::kernels
