// The last stage of the lookup's gradient. A thread adds the shares of the keys that pool a cell of
// `b`, in a run of channels.
#pragma once

#include "kernels/ops/lookup/lookup_workspace.cuh"

namespace costvol::ops {

inline constexpr int kUnpooledChannels = 4;

COSTVOL_HOST_DEVICE inline Size unpooled_cell(const LookupArgs& args) {
  return {2, args.along_rows ? 1 : 2};
}

template <class Real>
__global__ void __launch_bounds__(kBlockThreads)
    unpool_kernel(const __grid_constant__ LookupArgs args,
                  const __grid_constant__ BackwardWorkspace memory,
                  const __grid_constant__ Slice grad_b) {
  const Size size = args.keys(0);
  const Size cell = unpooled_cell(args);
  const Size cells = tiles_for(size, cell);
  TaskIndex task(blockIdx.x);
  TaskIndex place(kBlockThreads * task.next(divide_up(cells.width * cells.height, kBlockThreads)) +
                  thread_index());
  const int channel = kUnpooledChannels * task.next(divide_up(args.channels(), kUnpooledChannels));
  const int batch = task.rest();
  const int x = cell.width * place.next(cells.width);
  const int y = cell.height * place.rest();
  if (y >= size.height) return;

  const auto add = [&](const Real* sum, Real weight, Real(&totals)[kUnpooledChannels]) {
#pragma unroll
    for (int c = 0; c < kUnpooledChannels; ++c, sum = stepped(sum, memory.key_sums_per_sheet))
      totals[c] += weight * (channel + c < args.channels() ? load_global(sum) : 0);
  };
  const auto has_pixel = [&](int i) {
    return i / 2 < cell.height && size.contains(x + i % 2, y + i / 2);
  };
  const Real* sums = memory.key_sums_of<Real>(args, batch, channel);
  auto weight = static_cast<Real>(args.scale);
  Real own[4][kUnpooledChannels] = {};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (has_pixel(i)) add(sums + (y + i / 2) * size.width + x + i % 2, weight, own[i]);
  }
  sums += size.area();
  Real pooled[kUnpooledChannels] = {};
  for (int level = 1; level < args.levels; ++level) {
    const int key =
        Tiling(args, args.keys(level)).number({x >> level, args.along_rows ? y : y >> level});
    if (key < 0) break;
    weight *= args.pooling_weight();
#pragma unroll 2
    for (int share = 0; share < shares_in(args, level); ++share, sums += args.keys(level).area())
      add(sums + key, weight, pooled);
  }
  with_stored_type<Real>(grad_b.dtype, [&](auto zero) {
    using T = decltype(zero);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      T* to = grad_b.at<T>(batch, channel, y + i / 2, x + i % 2);
#pragma unroll
      for (int c = 0; c < kUnpooledChannels; ++c, to = stepped(to, grad_b.sheet_stride)) {
        if (has_pixel(i) && channel + c < args.channels())
          store_global(to, static_cast<T>(own[i][c] + pooled[c]));
      }
    }
  });
}

}  // namespace costvol::ops
