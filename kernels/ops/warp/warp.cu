// Warp, forward. warp_sample.cuh says how the work is shared out.
#include "kernels/ops/warp/warp_sample.cuh"

namespace costvol::ops {
namespace {

// Feature maps have few pixels and many channels, so several blocks share those.
constexpr int kMostChannels = 6 * kChannelsAtOnce;

template <class T, bool kIsFlow>
__global__ void __launch_bounds__(kBlockThreads)
    warp_kernel(const __grid_constant__ WarpArgs args, PixelGrid grid, Divisor channel_runs) {
  using Real = RealFor<T>;
  constexpr int kCorners = Sample<Real, kIsFlow>::kCorners;
  PixelColumn at = grid.column();
  const int first = channel_runs.split(at.layer) * kMostChannels;
  if (at.x >= args.size().width) return;
  const T* const sheet = args.image.at<T>(at.layer, first, 0, 0);
  T* const out_column = args.out.at<T>(at.layer, first, 0, at.x);

  for_each_sample<Real, kIsFlow>(args, at, [&](int y, const Sample<Real, kIsFlow>& sample) {
    if (args.inside.data != nullptr && first == 0) {
      const bool is_inside = sample.across.is_inside && sample.down.is_inside;
      *args.inside.at<T>(at.layer, 0, y, at.x) = static_cast<T>(is_inside ? 1.0F : 0.0F);
    }
    CornerReader<T, kCorners> reader(args.image, sheet, sample);
    T* to = out_column + y * args.out.row_stride;
#pragma unroll 1
    for (int left = smaller(args.channels() - first, kMostChannels); left > 0;
         left -= kChannelsAtOnce) {
      T corners[kChannelsAtOnce][kCorners];
#pragma unroll
      for (int c = 0; c < kChannelsAtOnce; ++c) {
        reader.next([&](int corner) { return c < left && sample.uses(corner); }, corners[c]);
      }
#pragma unroll
      for (int c = 0; c < kChannelsAtOnce; ++c, to = stepped(to, args.out.sheet_stride)) {
        Real value = 0;
#pragma unroll
        for (int i = 0; i < kCorners; ++i)
          value = fma(sample.weight(i), static_cast<Real>(corners[c][i]), value);
        if (c < left) store_global(to, static_cast<T>(value));
      }
    }
  });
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

}  // namespace costvol::ops
