// The first stage of the lookup's gradient: from that of the samples to that of the windows.
#pragma once

#include "kernels/ops/lookup/lookup_workspace.cuh"

namespace costvol::ops {

/// Samples lie along the queries in memory, so a few columns of each window pass through this.
template <class Real>
struct SpreadShared {
  static constexpr Size kPiece{10, sizeof(Real) == 4 ? 10 : 5};

  Window<Real> windows[kTilePixels];
  int queries[kTilePixels];
  Real samples[kPiece.width + 1][kPiece.height + 1][kTilePixels + 1];
};

template <class Real>
__global__ void __launch_bounds__(kBlockThreads)
    spread_kernel(const __grid_constant__ LookupArgs args,
                  const __grid_constant__ BackwardWorkspace memory) {
  constexpr Size kPiece = SpreadShared<Real>::kPiece;
  __shared__ SpreadShared<Real> shared;
  const Tiling tiling(args, args.queries());
  TaskIndex task(blockIdx.x);
  const int tile = task.next(tiling.count());
  const int level = task.next(args.levels);
  const int batch = task.rest();
  const int own = thread_index() % kTilePixels;
  const Offset query = tiling.pixel(tiling.corner(tile), own);
  const int number = tiling.number(query);
  if (thread_index() < kTilePixels) {
    const Offset nowhere{TileWindows::kNowhere.x, TileWindows::kNowhere.y};
    shared.windows[own] = number < 0 ? Window<Real>{nowhere, 0, 0}
                                     : args.window<Real>(batch, level, query.x, query.y);
    shared.queries[own] = number;
    memory.entries_of(args, batch, level)[tile * kTilePixels + own] = {number,
                                                                       shared.windows[own].corner};
  }

  const Size size = args.window_size();
  Real* const windows = memory.windows_of<Real>(args, batch, level);
  for (int left = 0; left < size.width; left += kPiece.width) {
    for (int top = 0; top < size.height; top += kPiece.height) {
      with_stored_type<Real>(args.samples.dtype, [&](auto zero) {
        for (int i = thread_index() / kTilePixels; i <= kPiece.width;
             i += kBlockThreads / kTilePixels) {
          const int x = left + i - 1;
          const Span rows = number >= 0 && args.samples_size().contains(x, 0)
                                ? Span{0, args.samples_size().height}
                                : Span{};
          const auto* from = args.samples.at<decltype(zero)>(
              batch, args.sample_sheet(level, x, top - 1), query.y, query.x);
#pragma unroll
          for (int j = 0; j <= kPiece.height; ++j, from = stepped(from, args.samples.sheet_stride))
            shared.samples[i][j][own] =
                rows.contains(top + j - 1) ? static_cast<Real>(load_global(from)) : 0;
        }
      });
      __syncthreads();
      // A thread keeps its place, and neighbours write neighbouring places.
      constexpr int kPlaces = kPiece.width * kPiece.height;
      constexpr int kAtOnce = kBlockThreads / kPlaces;
      const int x = thread_index() % kPiece.width;
      const int y = thread_index() % kPlaces / kPiece.width;
      const bool has_place = thread_index() < kAtOnce * kPlaces && size.contains(left + x, top + y);
      for (int i = thread_index() / kPlaces; has_place && i < kTilePixels; i += kAtOnce) {
        if (shared.queries[i] < 0) continue;
        const Window<Real>& at = shared.windows[i];
        const auto across = [&](int j) {
          return (1 - at.fraction_x) * shared.samples[x + 1][j][i] +
                 at.fraction_x * shared.samples[x][j][i];
        };
        *indexed(windows + (top + y) * size.width + left + x, shared.queries[i],
                 size.width * size.height * sizeof(Real)) =
            (1 - at.fraction_y) * across(y + 1) + at.fraction_y * across(y);
      }
      __syncthreads();
    }
  }
  if (warp_index() > 0) return;
  const TileWindows all(args, level, [&](int i) { return shared.windows[i].corner; });
  const KeyBox box = all.box_around(all.inside());
  if (lane_index() == 0) memory.boxes_of(args, batch, level)[tile] = box;
}

}  // namespace costvol::ops
