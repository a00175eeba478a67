// The forward band kernel, for any kind of worker.
//
// A block takes a tile of pixels and a tile of displacements. It streams the channels of its pixels
// of `a`, and of the pixels of `b` that they reach, through shared memory. Workers keep the sums in
// registers, and at the end put them in shared memory, from where they leave in whole rows.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "kernels/band.h"
#include "kernels/cuda/box.cuh"
#include "kernels/cuda/tile_choice.cuh"

namespace costvol::kernels {

struct ForwardTile {
  Size pixels;
  Size patch;
  int shift;  ///< The tile of `b` starts this many columns early.
  int threads;
  TileLayout a;
  TileLayout b;
  TileLayout sums;
};

struct ForwardLaunch {
  BandArgs args;
  Size pixels;
  Size patch;
  int shift;
  Size pixel_tiles;
  Size patch_tiles;
  Box a;
  Box b;
  Box sums;
};

template <class Worker>
__global__ void __launch_bounds__(Worker::kMostThreads, Worker::kLeastBlocks)
    band_kernel(const __grid_constant__ ForwardLaunch plan) {
  using Slot = typename Worker::Slot;
  using Real = typename Worker::Real;
  const BandArgs& args = plan.args;
  TaskIndex task(blockIdx.x);
  const int q = plan.patch.width * task.next(plan.patch_tiles.width);
  const int p = plan.patch.height * task.next(plan.patch_tiles.height);
  const int x = plan.pixels.width * task.next(plan.pixel_tiles.width);
  const int y = plan.pixels.height * task.next(plan.pixel_tiles.height);
  const Part part = args.parts[task.rest()];

  const Slice a = args.a[part].from(0, 0, y, x);
  const Slice b = args.b[part].from(0, 0, y + p, x + q);
  const auto a_tile = [&](int buffer) {
    return shared_memory<Slot>() + buffer * (plan.a.slots() + plan.b.slots());
  };
  Worker worker(plan);
  run_pipeline<Worker::kStages, Slot>(
      divide_up(args.channels(), Worker::kChannels), a.dtype,
      [&](const auto& action, int step, int buffer) {
        const int channel = step * Worker::kChannels;
        load_box(action, plan.b, b.from(0, channel, 0, 0), a_tile(buffer) + plan.a.slots());
        load_box(action, plan.a, a.from(0, channel, 0, 0), a_tile(buffer), true);
      },
      [&](int step, int buffer) {
        worker.add(plan, a_tile(buffer), a_tile(buffer) + plan.a.slots(),
                   min(args.channels() - step * Worker::kChannels, Worker::kChannels));
      });
  worker.write(plan, shared_memory<Real>());
  store_box(plan.sums, shared_memory<Real>(), args.scale, args.volume[part].from(p, q, y, x));
}

template <class Worker>
LaunchShape launch_shape(const BandArgs& args, const ForwardTile& tile) {
  const int buffers = smaller(divide_up(args.channels(), Worker::kChannels), Worker::kStages);
  const std::size_t bytes =
      larger(buffers * (tile.a.slots() + tile.b.slots()) * sizeof(typename Worker::Slot),
             tile.sums.slots() * sizeof(typename Worker::Real));
  return {args.parts.count() * tiles_for(args.size(), tile.pixels).area() *
              tiles_for(args.patch(), tile.patch).area(),
          tile.threads, static_cast<int>(bytes)};
}

template <class Worker>
ForwardTile choose_forward_tile(const BandArgs& args, const gpu::Capacity& capacity) {
  constexpr int kMostRows = 8;
  constexpr int kMostLayers = 32;
  constexpr Size kUnit = Worker::kPixels;
  TileChoice<ForwardTile> choice(capacity);
  const auto consider = [&](Size pixels, Size patch) {
    const ForwardTile tile = Worker::tile_for(args, pixels, patch);
    const double bytes =
        (tile.a.size.area() + tile.b.size.area()) * Worker::kChannels * args.a.first.element_bytes;
    return tile.threads <= Worker::kMostThreads &&
           choice.consider(tile, launch_shape<Worker>(args, tile),
                           Worker::clocks_per_step(tile) + bytes * kClocksPerByte);
  };
  const int width = Worker::patch_width(args.patch().width);
  if (const char* e = getenv("CV_F")) {
    int c, r, l;
    sscanf(e, "%d,%d,%d", &c, &r, &l);
    if (consider({c, r}, {width, l})) return *choice.best();
  }  // TUNE
  for (int most = kMostLayers; most > 0;) {
    const int layers = even_part(args.patch().height, most);
    for (int rows = kUnit.height; rows <= kMostRows; rows += kUnit.height) {
      int columns = kUnit.width;
      while (consider({columns, rows}, {width, layers}) && columns < args.size().width)
        columns += kUnit.width;
      if (rows >= args.size().height) break;
    }
    most = layers - 1;
  }
  if (getenv("CV_SHOW")) {
    const auto t = *choice.best();
    printf("F %d,%d,%d threads %d smem %d\n", t.pixels.width, t.pixels.height, t.patch.height,
           t.threads, launch_shape<Worker>(args, t).shared_bytes);
  }  // TUNE
  return choice.best().value();
}

template <class Worker>
void launch_band(const Cuda& cuda, BandArgs args, const gpu::Capacity& capacity) {
  using Real = typename Worker::Real;
  const ForwardTile tile = choose_forward_tile<Worker>(args, capacity);
  args.b = args.b.from(0, -tile.shift);
  const auto input_box = [&](const TileLayout& layout, const Lattice& input) {
    return Box(layout, widest_granule(input, args.parts, kWidest<typename Worker::Slot>),
               tile.threads);
  };
  const ForwardLaunch plan{
      args,
      tile.pixels,
      tile.patch,
      tile.shift,
      tiles_for(args.size(), tile.pixels),
      tiles_for(args.patch(), tile.patch),
      input_box(tile.a, args.a),
      input_box(tile.b, args.b),
      output_box<Real>(tile.sums, args.volume.first,
                       widest_granule(args.volume, args.parts, kWidest<Real>), tile.threads)};
  launch(cuda, band_kernel<Worker>, launch_shape<Worker>(args, tile), plan);
}

/// For 16-bit products, once the inputs are packed.
void band_on_tensor_cores(const Cuda& cuda, const BandArgs& args, const gpu::Capacity& capacity);

}  // namespace costvol::kernels
