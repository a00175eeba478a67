// Windows move in the widest granules of channels that both sides allow, up to 16 bytes. Threads
// take them in the windows' order, and each has several under way at once.
#include "kernels/ops/window/window.h"

#include "kernels/common/cuda/divisor.cuh"
#include "kernels/common/cuda/staging.cuh"

namespace costvol::ops {
namespace {

constexpr int kGranulesPerThread = 4;
// A launch numbers its granules with an int, so a larger tensor takes several.
constexpr int kMostGranules = 1 << 30;

// Some whole windows. The slices' columns are granules.
struct Launch {
  WindowArgs args;
  int first_window;
  int granules;
  Divisor per_pixel;
  Divisor window_width;
  Divisor window_height;
  Divisor across;
  Divisor down;
};

template <class Granule, bool kMerges>
__global__ void __launch_bounds__(kBlockThreads) move_kernel(const __grid_constant__ Launch part) {
  const WindowGrid& grid = part.args.grid;
  Granule values[kGranulesPerThread];
  Granule* targets[kGranulesPerThread];
#pragma unroll
  for (int turn = 0; turn < kGranulesPerThread; ++turn) {
    int rest =
        (static_cast<int>(blockIdx.x) * kGranulesPerThread + turn) * kBlockThreads + thread_index();
    const bool exists = rest < part.granules;
    const int granule = part.per_pixel.split(rest);
    const int j = part.window_width.split(rest);
    const int i = part.window_height.split(rest);
    rest += part.first_window;
    auto* const in_window = part.args.windows.at<Granule>(rest, i, j, granule);
    const int x = grid.x.source(part.across.split(rest) * grid.x.window + j);
    const int y = grid.y.source(part.down.split(rest) * grid.y.window + i);
    auto* const in_map = part.args.map.at<Granule>(rest, y, x, granule);
    const bool is_in_map = exists && x < grid.x.size && y < grid.y.size;
    values[turn] = is_in_map ? __ldg(kMerges ? in_window : in_map) : Granule{};
    targets[turn] = kMerges ? (is_in_map ? in_map : nullptr) : (exists ? in_window : nullptr);
  }
#pragma unroll
  for (int turn = 0; turn < kGranulesPerThread; ++turn) {
    if (targets[turn] != nullptr) *targets[turn] = values[turn];
  }
}

// The same memory, with `count` neighbouring channels as one element.
Slice in_granules(Slice slice, int count) {
  slice.layer_stride /= count;
  slice.sheet_stride /= count;
  slice.row_stride /= count;
  slice.columns.end /= count;
  return slice;
}

template <class Granule>
void move_granules(const Cuda& cuda, WindowArgs args) {
  const int elements = sizeof(Granule) / args.map.element_bytes;
  args.map = in_granules(args.map, elements);
  args.windows = in_granules(args.windows, elements);
  const WindowGrid& grid = args.grid;
  const int per_window = args.channels() * grid.x.window * grid.y.window;
  for (int first = 0; first < args.windows.layers;) {
    const int count = smaller(args.windows.layers - first, kMostGranules / per_window);
    const Launch part{args,
                      first,
                      count * per_window,
                      Divisor(args.channels()),
                      Divisor(grid.x.window),
                      Divisor(grid.y.window),
                      Divisor(grid.x.count),
                      Divisor(grid.y.count)};
    launch(cuda, args.merges ? move_kernel<Granule, true> : move_kernel<Granule, false>,
           LaunchShape{divide_up(part.granules, kBlockThreads * kGranulesPerThread), kBlockThreads},
           part);
    first += count;
  }
}

// A warp per query.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    mask_kernel(WindowGrid grid, const __grid_constant__ Slice mask, Divisor width) {
  TaskIndex task(blockIdx.x);
  const int query = task.next(divide_up(mask.rows.end, kBlockRows)) * kBlockRows + warp_index();
  const int window = task.rest();
  if (query >= mask.rows.end) return;
  const Offset corner{window % grid.x.count * grid.x.window, window / grid.x.count * grid.y.window};
  const auto place = [&](int index) {
    const int column = width.split(index);
    return Offset{corner.x + column, corner.y + index};
  };
  for (int key = lane_index(); key < mask.columns.end; key += kWarp) {
    *mask.at<T>(0, window, query, key) =
        static_cast<T>(grid.may_attend(place(query), place(key)) ? 0 : kMaskedLogit);
  }
}

}  // namespace

void move_windows(const Cuda& cuda, const WindowArgs& args) {
  const int most = 16 / args.map.element_bytes;
  const int bytes = args.map.element_bytes *
                    smaller(widest_granule(args.map, most), widest_granule(args.windows, most));
  if (bytes == 16) return move_granules<uint4>(cuda, args);
  if (bytes == 8) return move_granules<uint2>(cuda, args);
  if (bytes == 4) return move_granules<std::uint32_t>(cuda, args);
  if (bytes == 2) return move_granules<std::uint16_t>(cuda, args);
  move_granules<std::uint8_t>(cuda, args);
}

void window_mask(const Cuda& cuda, const WindowGrid& grid, const Slice& mask) {
  const LaunchShape shape{std::int64_t{mask.sheets} * divide_up(mask.rows.end, kBlockRows),
                          kBlockThreads};
  with_cuda_float_type(mask.dtype, [&](auto zero) {
    launch(cuda, mask_kernel<decltype(zero)>, shape, grid, mask, Divisor(grid.x.window));
  });
}

}  // namespace costvol::ops
