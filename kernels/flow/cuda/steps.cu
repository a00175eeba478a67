// Runs the flow steps with a thread for each pixel or cell.
#include "kernels/flow/steps.h"

#include "kernels/common/cuda/chain.cuh"
#include "kernels/flow/cuda/improve.cuh"

namespace costvol::flow {
namespace on_gpu {
namespace {

template <class Step>
__device__ void compute_at(const Step& step, int x, int y) {
  if constexpr (Step::kDomain == Domain::pixels) {
    compute(step, Pixels{x, y});
  } else if constexpr (Step::kDomain == Domain::cells) {
    compute(step, Cells{step.size, x, y});
  } else {
    compute(step, x, y);
  }
}

template <class Step>
__device__ void compute_at(const BothWays<Step>& step, int x, int row) {
  const int height = step.forward.size.height;
  compute_at(row < height ? step.forward : step.backward, x, row < height ? row : row - height);
}

template <class Step>
__global__ void step_kernel(const __grid_constant__ Step step, PositionGrid grid) {
  take_turn();
  grid.at_own([&](int x, int y) { compute_at(step, x, y); });
}

__global__ void improve_kernel(const __grid_constant__ BothWays<ImproveSeeds> both,
                               PositionGrid grid) {
  take_turn();
  const int width = both.forward.size.width;
  const int height = both.forward.size.height;
  grid.at_own([&](int thread, int row) {
    const ImproveSeeds& step = row < height ? both.forward : both.backward;
    const int x = thread / kTeam;
    improve_as_team(step, {step.size, min(x, width - 1), row < height ? row : row - height},
                    x < width);
  });
}

// A whole warp takes one walk, and its lanes measure the next 32 pixels at once.
class WarpReader {
 public:
  template <class Measure>
  __device__ float read(const Measure& measure, int pixels) {
    if (pixels >= first_ + kWarp) {
      first_ = pixels;
      value_ = measure(first_ + lane_index());
    }
    return __shfl_sync(kAllLanes, value_, pixels - first_);
  }

 private:
  int first_ = -kWarp;
  float value_ = 0;
};

__global__ void rims_kernel(const __grid_constant__ MeasureRims step, PositionGrid grid) {
  take_turn();
  grid.at_own([&](int thread, int y) { compute<WarpReader>(step, thread / kWarp, y); });
}

constexpr Size kLevelTile{32, 16};
constexpr int kLevelThreads = 512;

// Takes a step at a tile's pixels and `halo` more around them, or else at the nearest that exist.
template <class Step>
__device__ void compute_around(const Step& step, Offset corner, int halo) {
  const int width = kLevelTile.width + 2 * halo;
  for (int i = thread_index(); i < width * (kLevelTile.height + 2 * halo); i += kLevelThreads) {
    compute_at(step, clamped(corner.x - halo + i % width, 0, step.size.width - 1),
               clamped(corner.y - halo + i / width, 0, step.size.height - 1));
  }
}

// A block makes all that its features need, so it waits for no other. Neighbours write the same
// values to the pixels that they share.
template <class Source>
__global__ void __launch_bounds__(kLevelThreads)
    level_kernel(const __grid_constant__ Source source, const __grid_constant__ BlurGrey blur,
                 const __grid_constant__ FindFeatures features) {
  take_turn();
  const Offset corner{tile_column() * kLevelTile.width, tile_row() * kLevelTile.height};
  const Offset in_image{corner.x - kFeatureMargin, corner.y - kFeatureMargin};
  compute_around(source, in_image, kCensusRadius + 1);
  __syncthreads();
  compute_around(blur, in_image, kCensusRadius);
  __syncthreads();
  compute_around(features, corner, 0);
}

template <class Step>
void start(const Cuda& cuda, const Step& step) {
  const PositionGrid grid(extent_of(step));
  launch(cuda, step_kernel<Step>, grid.shape(), step, grid);
}

void start(const Cuda& cuda, const MeasureRims& step) {
  const PositionGrid grid({step.size.width * kWarp, step.size.height});
  launch(cuda, rims_kernel, grid.shape(), step, grid);
}

void start(const Cuda& cuda, const BothWays<ImproveSeeds>& step) {
  const auto [width, rows] = extent_of(step);
  // More seeds fill the GPU by themselves, and a team repeats some of the work.
  constexpr int kMostTeamsPerMultiprocessor = 512;
  if (width * rows > kMostTeamsPerMultiprocessor * gpu::capacity().multiprocessors)
    return start<BothWays<ImproveSeeds>>(cuda, step);
  const PositionGrid grid({round_up(width * kTeam, kWarp), rows});
  launch(cuda, improve_kernel, grid.shape(), step, grid);
}

}  // namespace
}  // namespace on_gpu

void run(const Cuda& cuda, const FlowStep& any_step) {
  std::visit([&](const auto& step) { on_gpu::start(cuda, step); }, any_step);
}

void describe_level(const Cuda& cuda, const DescribeLevel& level) {
  std::visit(
      [&](const auto& source) {
        launch_chained(cuda, on_gpu::level_kernel<std::decay_t<decltype(source)>>,
                       tile_grid(level.features.size, on_gpu::kLevelTile), on_gpu::kLevelThreads,
                       source, level.blur, level.features);
      },
      level.source);
}

}  // namespace costvol::flow
