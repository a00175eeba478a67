// The forward band kernel, for any kind of worker.
//
// A block takes a tile of pixels and a tile of displacements. It loads the channels of its pixels
// of `a`, and of the pixels of `b` that they reach, through shared memory. Workers keep the sums in
// registers, and at the end put them in shared memory, from where they leave in whole rows.
#pragma once

#include "kernels/common/cuda/tile_choice.cuh"
#include "kernels/common/cuda/tile_loader.cuh"
#include "kernels/common/cuda/tile_store.cuh"
#include "kernels/ops/correlation/band.h"

namespace costvol::ops {

struct ForwardTile {
  Size pixels;
  Size patch;
  int shift;  ///< The tile of `b` starts this many columns early.
  int threads;
  TileLayout a;
  TileLayout b;
  TileLayout sums;
};

template <class Worker>
using ChannelLoader = TileLoader<typename Worker::Slot, 8>;

template <class Worker>
struct ForwardLaunch {
  BandArgs args;
  typename Worker::Real scale;
  ForwardTile tile;
  typename Worker::Sharing sharing;
  /// Blocks are numbered by these, the fastest first.
  Divisor patch_columns, patch_rows, columns, rows;
  PartDivisor parts;
  int b_slot;
  int buffer_slots;
  std::int64_t a_step_bytes;
  std::int64_t b_step_bytes;
  ChannelLoader<Worker> a;
  ChannelLoader<Worker> b;
  TileStore<typename Worker::Real> sums;
};

template <class Worker>
__global__ void __launch_bounds__(Worker::kMostThreads, 2)
    band_kernel(const __grid_constant__ ForwardLaunch<Worker> plan) {
  using Slot = typename Worker::Slot;
  using Real = typename Worker::Real;
  const BandArgs& args = plan.args;
  const ForwardTile& tile = plan.tile;
  int block = static_cast<int>(blockIdx.x);
  const int q = tile.patch.width * plan.patch_columns.split(block);
  const int p = tile.patch.height * plan.patch_rows.split(block);
  const int x = tile.pixels.width * plan.columns.split(block);
  const int y = tile.pixels.height * plan.rows.split(block);
  const Part part = plan.parts[block];

  const auto prepare = [](const ChannelLoader<Worker>& loader, const TileLayout& layout,
                          const Slice& slice) {
    loader.prepare(
        slice, [&](TilePlace at) { return layout.slot(0, at.sheet, at.y, at.x); },
        [](TilePlace at) { return at.sheet; });
  };
  const Slice b = args.b[part].from(0, 0, y + p, x + q);
  // Near the border, a large patch has whole tiles of products with zero.
  const bool is_zero = args.comparison == Comparison::multiply &&
                       b.rows.within({0, tile.b.size.height}).length() == 0;
  prepare(plan.b, tile.b, b);
  prepare(plan.a, tile.a, args.a[part].from(0, 0, y, x));

  Worker worker(tile, plan.sharing);
  wait_for_earlier_kernel();
  const auto channels_from = [&](int step) { return args.channels() - step * Worker::kChannels; };
  run_pipeline<Worker::kStages>(
      is_zero ? 0 : divide_up(args.channels(), Worker::kChannels), args.a.first.dtype,
      shared_memory<Slot>(), plan.buffer_slots,
      [&](const auto& action, int step, Slot* buffer) {
        const auto existing = [&](int sheet) {
          return channels_from(step) >= Worker::kChannels
                     ? kAllSheets
                     : plan.a.sheets_below(sheet, channels_from(step));
        };
        plan.b.load(action, buffer + plan.b_slot, step * plan.b_step_bytes, existing);
        plan.a.load(action, buffer, step * plan.a_step_bytes, existing);
      },
      [&](int step, const Slot* buffer) {
        worker.add(tile, buffer, buffer + plan.b_slot, channels_from(step));
      });
  worker.write(tile, plan.sharing, plan.scale, shared_memory<Real>());
  plan.sums.write(shared_memory<Real>(), args.volume[part].from(p, q, y, x));
}

struct Granules {
  int a;
  int b;
};

template <class Worker>
int buffer_bytes(const BandArgs& args, const ForwardTile& tile) {
  const int buffers = smaller(divide_up(args.channels(), Worker::kChannels), Worker::kStages);
  return buffers * (tile.a.slots() + tile.b.slots()) * sizeof(typename Worker::Slot);
}

template <class Worker>
LaunchShape launch_shape(const BandArgs& args, const ForwardTile& tile, Granules granules) {
  const int loading = buffer_bytes<Worker>(args, tile) +
                      ChannelLoader<Worker>::table_bytes(tile.a, granules.a) +
                      ChannelLoader<Worker>::table_bytes(tile.b, granules.b);
  return {args.parts.count() * tiles_for(args.size(), tile.pixels).area() *
              tiles_for(args.patch(), tile.patch).area(),
          tile.threads, larger<int>(loading, tile.sums.slots() * sizeof(typename Worker::Real))};
}

/// Of the blocks, those that have a row of `b` to multiply with.
inline double share_with_work(const BandArgs& args, const ForwardTile& tile) {
  const int layer_tiles = divide_up(args.patch().height, tile.patch.height);
  if (args.comparison != Comparison::multiply || layer_tiles == 1 || layer_tiles > 16) return 1;
  const int rows = tile.pixels.height;
  const int row_tiles = divide_up(args.size().height, rows);
  double count = 0;
  for (int p = 0; p < args.patch().height; p += tile.patch.height) {
    const Span inside = args.b.first.rows.from(p);
    const Span starts =
        Span{inside.begin - tile.b.size.height + 1, inside.end}.within({0, row_tiles * rows});
    if (starts.length() > 0) count += divide_up(starts.end, rows) - divide_up(starts.begin, rows);
  }
  return larger(count, 1.0) / row_tiles / layer_tiles;
}

template <class Worker>
ForwardTile choose_forward_tile(const BandArgs& args, int width, int shift, Granules granules,
                                const gpu::Capacity& capacity) {
  constexpr int kMostRows = 8;
  constexpr int kMostLayers = 32;
  constexpr Size kUnit = Worker::kPixels;
  TileChoice<ForwardTile> choice(capacity, 2 * Worker::kMostThreads);
  const auto consider = [&](Size pixels, Size patch) {
    const ForwardTile tile = Worker::tile_for(pixels, patch, shift);
    if (tile.threads > Worker::kMostThreads) return false;
    const double bytes =
        Worker::kChannels * (bytes_moved(tile.a, args.a.first) + bytes_moved(tile.b, args.b.first));
    LaunchShape shape = launch_shape<Worker>(args, tile, granules);
    shape.blocks = static_cast<std::int64_t>(std::ceil(shape.blocks * share_with_work(args, tile)));
    return choice.consider(tile, shape, Worker::clocks_per_step(tile), bytes * kClocksPerByte);
  };
  for (int most = kMostLayers; most > 0;) {
    const int layers = even_part(args.patch().height, most);
    for (int rows = kUnit.height; rows <= kMostRows; rows += kUnit.height) {
      int columns = kUnit.width;
      while (consider({columns, rows}, {width, layers}) && columns < args.size().width) {
        columns += kUnit.width;
      }
      if (rows >= args.size().height) break;
    }
    most = layers - 1;
  }
  return choice.best().value();
}

template <class Worker>
void launch_band(const Cuda& cuda, BandArgs args, const gpu::Capacity& capacity) {
  using Real = typename Worker::Real;
  constexpr int kGranule = kWidest<typename Worker::Slot>;
  const int width = Worker::patch_width(args.patch().width);
  const int shift = Worker::shift_for(args.b.first, width);
  args.b = args.b.from(0, -shift);
  const Granules granules{widest_granule(args.a, args.parts, kGranule),
                          widest_granule(args.b, args.parts, kGranule)};
  const ForwardTile tile = choose_forward_tile<Worker>(args, width, shift, granules, capacity);

  const Size patches = tiles_for(args.patch(), tile.patch);
  const Size tiles = tiles_for(args.size(), tile.pixels);
  const auto step_bytes = [](const Slice& input) {
    return Worker::kChannels * input.sheet_stride * input.element_bytes;
  };
  ForwardLaunch<Worker> plan{
      args,
      static_cast<Real>(args.scale),
      tile,
      typename Worker::Sharing(tile),
      Divisor(patches.width),
      Divisor(patches.height),
      Divisor(tiles.width),
      Divisor(tiles.height),
      PartDivisor(args.parts),
      tile.a.slots(),
      tile.a.slots() + tile.b.slots(),
      step_bytes(args.a.first),
      step_bytes(args.b.first),
      {tile.a, args.a.first, granules.a},
      {tile.b, args.b.first, granules.b},
      {tile.sums, args.volume.first, widest_granule(args.volume, args.parts, kWidest<Real>),
       tile.threads}};
  plan.a.place_table(plan.b.place_table(buffer_bytes<Worker>(args, tile), false), true);
  LaunchShape shape = launch_shape<Worker>(args, tile, granules);
  shape.starts_early = capacity.overlaps_kernels;
  launch(cuda, band_kernel<Worker>, shape, plan);
}

/// For 16-bit products, once the inputs are packed.
void band_on_tensor_cores(const Cuda& cuda, const BandArgs& args, const gpu::Capacity& capacity);

}  // namespace costvol::ops
