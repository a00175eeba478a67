// Blocks share the guesses, and one then refines the best. Each takes the samples into its own
// shared memory. Heights take a thread per pixel.
#include "kernels/geometry/ground.h"

#include "kernels/common/cuda/chain.cuh"

namespace costvol::geometry {
namespace {

// Two samples for each, whose loads overlap.
constexpr int kGroundThreads = round_up(kGroundSamples / 2, kWarp);

struct EachThread {
  template <class Work>
  __device__ void operator()(int count, const Work& work) const {
#pragma unroll
    for (int first = 0; first < count; first += kGroundThreads) {
      if (first + thread_index() < count) work(first + thread_index());
    }
    __syncthreads();
  }
};

__global__ void __launch_bounds__(kGroundThreads)
    guess_kernel(const __grid_constant__ GroundArgs args) {
  __shared__ GroundMemory memory;
  take_turn();
  const GroundFit fit(args, memory);
  fit.take_samples(EachThread());
  fit.guess(kGuessesAtOnce * static_cast<int>(blockIdx.x), EachThread());
}

__global__ void __launch_bounds__(kGroundThreads)
    ground_kernel(const __grid_constant__ GroundArgs args) {
  __shared__ GroundMemory memory;
  const GroundFit fit(args, memory);
  // The guesses' kernel lets this one start only once the map is complete.
  if (!args.prior.has_ground()) fit.take_samples(EachThread());
  take_turn();
  fit.refine(EachThread());
}

__global__ void height_kernel(const __grid_constant__ HeightArgs args) {
  take_turn();
  const auto [x, y] = this_pixel();
  const MeasuredMap& map = args.map;
  if (!map.size.contains(x, y)) return;
  args.heights(x, y) = args.level->height_of(map.ray(x, y), map.depth(map.at(x, y)));
}

}  // namespace

void find_ground(const Cuda& cuda, const GroundArgs& args) {
  if (!args.prior.has_ground())
    launch(cuda, guess_kernel, chained(kGroundGuesses / kGuessesAtOnce, kGroundThreads), args);
  launch(cuda, ground_kernel, chained(1, kGroundThreads), args);
}

void find_heights(const Cuda& cuda, const HeightArgs& args) {
  chain_per_pixel(cuda, height_kernel, args.map.size, args);
}

}  // namespace costvol::geometry
