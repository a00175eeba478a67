// Warp, forward. warp_sample.cuh says how the work is shared out.
#include "kernels/cuda/warp_sample.cuh"

namespace costvol::kernels {
namespace {

// Feature maps have few pixels and many channels, so several blocks share those.
constexpr int kMostChannels = 16;

template <class T, bool kIsFlow>
__global__ void __launch_bounds__(kBlockThreads)
    warp_kernel(const __grid_constant__ WarpArgs args, PixelGrid grid, Divisor channel_runs) {
  using Real = RealFor<T>;
  PixelGrid::Pixel at = grid.pixel();
  const int first = channel_runs.split(at.layer) * kMostChannels;
  if (!args.size().contains(at.x, at.y)) return;
  const Sample<Real, kIsFlow> sample(args, at);
  if (args.inside.data != nullptr && first == 0) {
    const bool is_inside = sample.across.is_inside && sample.down.is_inside;
    *args.inside.at<T>(at.layer, 0, at.y, at.x) = static_cast<T>(is_inside ? 1.0F : 0.0F);
  }

  const T* from = sample.template corner_in<T>(args.image, at.layer, first);
  T* to = args.out.at<T>(at.layer, first, at.y, at.x);
  for (int left = smaller(args.channels() - first, kMostChannels); left > 0;
       left -= kChannelsAtOnce) {
    Corners<Real> corners[kChannelsAtOnce];
#pragma unroll
    for (int c = 0; c < kChannelsAtOnce; ++c, from += args.image.plane_stride) {
      corners[c] = read_corners(args.image, from, [&](int row, int column) {
        return c < left && sample.uses(row, column);
      });
    }
#pragma unroll
    for (int c = 0; c < kChannelsAtOnce; ++c, to += args.out.plane_stride) {
      Real value = 0;
#pragma unroll
      for (int i = 0; i < (kIsFlow ? 4 : 2); ++i) {
        value = fma(sample.weight(i / 2, i % 2), corners[c].values[i / 2][i % 2], value);
      }
      if (c < left) *to = static_cast<T>(value);
    }
  }
}

}  // namespace

void warp(const Cuda& cuda, const WarpArgs& args) {
  const int channel_runs = divide_up(args.channels(), kMostChannels);
  const PixelGrid grid(args.size(), std::int64_t{args.batches()} * channel_runs);
  with_element_and_field(args, [&](auto zero, auto is_flow) {
    launch(cuda, warp_kernel<decltype(zero), decltype(is_flow)::value>, grid.shape(), args, grid,
           Divisor(channel_runs));
  });
}

}  // namespace costvol::kernels
