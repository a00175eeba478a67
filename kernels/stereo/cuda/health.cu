#include "kernels/stereo/health.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol::stereo {
namespace {

__global__ void tally_kernel(TallyArgs args) {
  const auto [x, y] = this_pixel();
  const float value = args.size.contains(x, y) ? args.disparity(x, y) : NAN;
  const int finite = __syncthreads_count(value < INFINITY);
  const int infinite = __syncthreads_count(value == INFINITY);
  if (lane() != 0 || warp_in_block() != 0) return;
  atomicAdd(&args.tally->values, finite);
  if (infinite > 0) atomicAdd(&args.tally->too_near, infinite);
}

__global__ void health_kernel(HealthArgs args) { args.write(); }

__global__ void duplicate_kernel(DuplicateArgs args) {
  if (__syncthreads_count(args.differs_at(thread_index())) == 0 && thread_index() == 0) args.flag();
}

}  // namespace

void add_to_tally(const Cuda& cuda, const TallyArgs& args) {
  launch_per_pixel(cuda, tally_kernel, args.size, args);
}

void write_health(const Cuda& cuda, const HealthArgs& args) {
  launch(cuda, health_kernel, dim3(1), dim3(1), args);
}

void flag_duplicate(const Cuda& cuda, const DuplicateArgs& args) {
  launch(cuda, duplicate_kernel, dim3(1), dim3(DuplicateArgs::kSide * DuplicateArgs::kSide), args);
}

}  // namespace costvol::stereo
