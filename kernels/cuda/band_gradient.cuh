// The backward band kernel, for any kind of worker. One launch makes both gradients.
//
// A block takes a few rows of the target, for a run of columns and channels, and each warp a piece
// of one row. The source rows stream through shared memory once, each with the weights that the
// block's rows give it. A very wide patch is taken in several chunks.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "kernels/band.h"
#include "kernels/cuda/box.cuh"
#include "kernels/cuda/tile_choice.cuh"

namespace costvol::kernels {

inline constexpr int kGradientWarps = 8;
inline constexpr int kGradientStages = 3;

struct GradientTile {
  Size pixels;
  int channels;
  int chunk;  ///< Horizontal displacements per step.
  int threads;
};

/// What a step holds in shared memory.
struct StepLayout {
  int shift;  ///< The source's tile starts this many columns early.
  TileLayout source;
  TileLayout weights;
};

struct GradientSide {
  BandGradient gradient;
  int shift;
  Box source;
  Box weights;
  Box own;
  Box sums;
};

struct GradientLaunch {
  GradientSide sides[2];
  int side_count;
  Comparison comparison;
  double scale;
  Parts parts;
  GradientTile tile;
  Size pixel_tiles;
  int channel_tiles;
};

/// Where a warp works within the tile.
struct WarpPlace {
  int channel;
  int y;
  int x;
};

template <class Worker>
__global__ void __launch_bounds__(kGradientWarps* kWarp, 2)
    band_gradient_kernel(const __grid_constant__ GradientLaunch plan) {
  using Slot = typename Worker::Slot;
  using Real = typename Worker::Real;
  const GradientTile& tile = plan.tile;
  TaskIndex task(blockIdx.x);
  const GradientSide& side = plan.sides[task.next(plan.side_count)];
  const int channel = tile.channels * task.next(plan.channel_tiles);
  const int x = tile.pixels.width * task.next(plan.pixel_tiles.width);
  const int y = tile.pixels.height * task.next(plan.pixel_tiles.height);
  const Part part = plan.parts[task.rest()];
  const BandGradient& gradient = side.gradient;

  TaskIndex warp(warp_index());
  WarpPlace place;
  place.x = Worker::kColumns * warp.next(tile.pixels.width / Worker::kColumns);
  place.channel = Worker::kChannels * warp.next(tile.channels / Worker::kChannels);
  place.y = warp.rest();
  Worker worker(side, place, gradient.own[part].from(0, channel, y, x));

  const int patch_width = gradient.weights.first.planes;
  const int chunks = divide_up(patch_width, tile.chunk);
  const Span source_rows = gradient.source_rows(part, {y, y + tile.pixels.height}, plan.comparison);
  const Slice source = gradient.source[part].from(0, channel, 0, x - side.shift);
  const auto source_tile = [&](int buffer) {
    return shared_memory<Slot>() + buffer * (side.source.slots() + side.weights.slots());
  };
  // The source row and the first displacement of a step.
  const auto position = [&](int step) {
    if (chunks == 1) return Offset{0, source_rows.begin + step};
    return Offset{step % chunks * tile.chunk, source_rows.begin + step / chunks};
  };
  run_pipeline<kGradientStages, Slot>(
      source_rows.length() * chunks, source.dtype,
      [&](const auto& action, int step, int buffer) {
        const auto [q, row] = position(step);
        load_box(action, side.source, source.from(0, 0, row, q), source_tile(buffer));
        const Slice weights =
            gradient.weights_facing(part, row).from(0, q, y, x + gradient.skew * (q - side.shift));
        Slot* const weights_tile = source_tile(buffer) + side.source.slots();
        load_box(action, side.weights, weights, weights_tile, true,
                 Worker::kShears ? gradient.skew : 0);
      },
      [&](int step, int buffer) {
        const auto [q, row] = position(step);
        if (!gradient.weights_facing(part, row).rows.contains(y + place.y)) return;
        worker.add(side, place, source_tile(buffer), source_tile(buffer) + side.source.slots(),
                   min(tile.chunk, patch_width - q));
      });
  worker.write(side, place, shared_memory<Real>());
  store_box(side.sums, shared_memory<Real>(), plan.scale,
            gradient.target[part].from(0, channel, y, x));
}

template <class Worker>
class GradientPlanner {
 public:
  GradientPlanner(const BandArgs& args, const BandGradients& gradients)
      : args_(args), gradients_(gradients) {}

  GradientTile choose_tile(const gpu::Capacity& capacity) const {
    constexpr int kColumns = Worker::kColumns;
    constexpr int kChannels = Worker::kChannels;
    TileChoice<GradientTile> choice(capacity);
    const int whole = args_.patch().width;
    for (int most = 96; most >= 12; most /= 2) {
      const int chunk = whole <= most ? whole : round_up(even_part(whole, most), 8);
      if (const char* e = getenv("CV_B")) {
        int c, r, l;
        sscanf(e, "%d,%d,%d", &c, &r, &l);
        const GradientTile t{{c * kColumns, r}, l * kChannels, chunk, c * r * l * kWarp};
        TileChoice<GradientTile> one(capacity);
        if (one.consider(t, shape(t), 1)) return t;
      }  // TUNE
      for (int rows = 1; rows <= kGradientWarps; rows *= 2) {
        for (int deep = 1; rows * deep <= kGradientWarps; ++deep) {
          for (int across = 1; rows * deep * across <= kGradientWarps; ++across) {
            const GradientTile tile{
                {across * kColumns, rows}, deep * kChannels, chunk, rows * deep * across * kWarp};
            if (!choice.consider(tile, shape(tile), clocks(tile)) ||
                tile.pixels.width >= gradients_.size.width)
              break;
          }
          if (deep * kChannels >= args_.channels()) break;
        }
      }
      if (choice.best()) break;
    }
    if (getenv("CV_SHOW")) {
      const auto t = *choice.best();
      printf("B %d,%d,%d chunk %d smem %d\n", t.pixels.width / kColumns, t.pixels.height,
             t.channels / kChannels, t.chunk, shape(t).shared_bytes);
    }  // TUNE
    return choice.best().value();
  }

  LaunchShape shape(const GradientTile& tile) const {
    std::size_t bytes = sums_layout(tile).slots() * sizeof(Real);
    for (const BandGradient& gradient : gradients_) {
      const StepLayout step = Worker::layout_for(gradient, tile);
      const std::size_t buffers = smaller<std::int64_t>(steps(tile), kGradientStages);
      bytes = larger(bytes, buffers * (step.source.slots() + step.weights.slots()) * sizeof(Slot));
    }
    return {gradients_.count * args_.parts.count() *
                tiles_for(gradients_.size, tile.pixels).area() *
                divide_up(args_.channels(), tile.channels),
            tile.threads, static_cast<int>(bytes)};
  }

  GradientLaunch plan(const GradientTile& tile) const {
    GradientLaunch plan{{},
                        0,
                        args_.comparison,
                        args_.scale,
                        args_.parts,
                        tile,
                        tiles_for(gradients_.size, tile.pixels),
                        divide_up(args_.channels(), tile.channels)};
    const auto granule = [&](const Lattice& lattice, int shift, int most) {
      return widest_granule(lattice.from(0, -shift), args_.parts, most);
    };
    for (const BandGradient& gradient : gradients_) {
      const StepLayout step = Worker::layout_for(gradient, tile);
      const bool is_sheared = Worker::kShears && gradient.skew != 0;
      plan.sides[plan.side_count++] = {
          gradient,
          step.shift,
          Box(step.source, granule(gradient.source, step.shift, kWidest<Slot>), tile.threads),
          Box(step.weights,
              is_sheared ? 1 : granule(gradient.weights, gradient.skew * step.shift, kWidest<Slot>),
              tile.threads),
          Box(sums_layout(tile), granule(gradient.own, 0, kWidest<Real>), tile.threads),
          output_box<Real>(sums_layout(tile), gradient.target.first,
                           granule(gradient.target, 0, kWidest<Real>), tile.threads)};
    }
    return plan;
  }

 private:
  using Slot = typename Worker::Slot;
  using Real = typename Worker::Real;

  static TileLayout sums_layout(const GradientTile& tile) {
    return with_skewed_planes<Real>(1, tile.channels, tile.pixels);
  }

  std::int64_t steps(const GradientTile& tile) const {
    return std::int64_t{tile.pixels.height + args_.patch().height - 1} *
           divide_up(args_.patch().width, tile.chunk);
  }

  double clocks(const GradientTile& tile) const {
    constexpr double kClocksPerStep = 150;
    const StepLayout step = Worker::layout_for(gradients_.sides[gradients_.count - 1], tile);
    const double bytes = (step.source.slots() + step.weights.slots()) * args_.a.first.element_bytes;
    return steps(tile) * (kClocksPerStep + bytes * kClocksPerByte) +
           Worker::kClocksPerDisplacement * args_.patch().area() * (tile.threads / kWarp);
  }

  const BandArgs& args_;
  const BandGradients& gradients_;
};

template <class Worker>
void launch_band_gradients(const Cuda& cuda, const BandArgs& args, const BandGradients& gradients,
                           const gpu::Capacity& capacity) {
  const GradientPlanner<Worker> planner(args, gradients);
  const GradientTile tile = planner.choose_tile(capacity);
  launch(cuda, band_gradient_kernel<Worker>, planner.shape(tile), planner.plan(tile));
}

/// For 16-bit products, once the inputs are packed.
void band_gradients_on_tensor_cores(const Cuda& cuda, const BandArgs& args,
                                    const BandGradients& gradients, const gpu::Capacity& capacity);

}  // namespace costvol::kernels
