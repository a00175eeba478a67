// The backward band kernel, for any kind of worker. One launch makes both gradients.
//
// A block takes a few rows of the target, for a run of columns and channels, and each warp a piece
// of one row. The source rows pass through shared memory once, each with the weights that the
// block's rows give it. A very wide patch is taken in several chunks.
#pragma once

#include "kernels/common/cuda/tile_choice.cuh"
#include "kernels/common/cuda/tile_loader.cuh"
#include "kernels/common/cuda/tile_store.cuh"
#include "kernels/ops/correlation/band.h"

namespace costvol::ops {

inline constexpr int kGradientStages = 3;
/// Weights are loaded in runs of this many displacements.
inline constexpr int kWeightsRun = 9;

struct GradientTile {
  Size pixels;
  int channels;
  int chunk;  ///< Horizontal displacements per pass.
  int threads;
};

/// What a step holds in shared memory.
struct StepLayout {
  int shift;  ///< The source's tile starts this many columns early.
  int skew;
  TileLayout source;
  TileLayout weights;
};

/// Where a warp works within the tile.
struct WarpPlace {
  int channel;
  int y;
  int x;
};

template <class Worker>
struct GradientSide {
  using Real = typename Worker::Real;

  BandGradient gradient;
  StepLayout step;
  int weights_slot;
  int buffer_slots;
  std::int64_t source_step_bytes;
  std::int64_t weights_step_bytes;
  TileLoader<typename Worker::Slot, 8> source;
  TileLoader<typename Worker::Slot, kWeightsRun> weights;
  TileLoader<Real, 8> own;
  TileStore<Real> sums;
};

template <class Worker>
struct GradientLaunch {
  GradientSide<Worker> sides[2];
  Comparison comparison;
  typename Worker::Real scale;
  GradientTile tile;
  /// Blocks are numbered by these, the fastest first.
  Divisor side_count, channel_tiles, columns, rows;
  PartDivisor parts;
  /// And warps by these.
  Divisor warp_columns, warp_channels;
};

template <class Worker>
__device__ void make_gradient(const GradientLaunch<Worker>& plan, const GradientSide<Worker>& side,
                              int block) {
  using Slot = typename Worker::Slot;
  using Real = typename Worker::Real;
  const GradientTile& tile = plan.tile;
  const BandGradient& gradient = side.gradient;
  const StepLayout& layout = side.step;
  const int channel = tile.channels * plan.channel_tiles.split(block);
  const int x = tile.pixels.width * plan.columns.split(block);
  const int y = tile.pixels.height * plan.rows.split(block);
  const Part part = plan.parts[block];
  WarpPlace place;
  place.y = warp_index();
  place.x = Worker::kColumns * plan.warp_columns.split(place.y);
  place.channel = Worker::kChannels * plan.warp_channels.split(place.y);

  Worker worker(layout, place);
  wait_for_earlier_kernel();
  if constexpr (Worker::kReadsOwn) {
    side.own.load_now(side.sums.layout(), gradient.own[part].from(0, channel, y, x),
                      shared_memory<Real>());
    worker.read_own(side.sums.layout(), place, shared_memory<Real>(), gradient.own.first.dtype);
    __syncthreads();
  }

  const int patch_width = gradient.weights.first.sheets;
  const Span source_rows = gradient.source_rows(part, {y, y + tile.pixels.height}, plan.comparison);
  const int first_row = source_rows.begin - y;
#pragma unroll 1
  for (int q = 0; q < patch_width; q += tile.chunk) {
    const auto prepare = [](const auto& loader, const TileLayout& in, const Slice& slice) {
      loader.prepare(
          slice, [&](TilePlace at) { return in.slot(0, at.sheet, at.y, at.x); },
          [](TilePlace at) { return at.y; });
    };
    Slice source = gradient.source[part].from(0, channel, source_rows.begin, x + q - layout.shift);
    const Span steps_inside = source.rows;
    source.rows = {0, 1};
    prepare(side.source, layout.source, source);
    prepare(side.weights, layout.weights,
            gradient.weights_facing(part, source_rows.begin)
                .from(0, q, y, x + gradient.skew * (q - layout.shift)));

    const int displacements = min(tile.chunk, patch_width - q);
    run_pipeline<kGradientStages>(
        source_rows.length(), source.dtype, shared_memory<Slot>(), side.buffer_slots,
        [&](const auto& action, int step, Slot* buffer) {
          side.source.load(
              for_compared<Worker::kRanks>(action), buffer, step * side.source_step_bytes,
              [&](int /*row*/) { return steps_inside.contains(step) ? kAllSheets : 0; });
          side.weights.load(
              action, buffer + side.weights_slot, step * side.weights_step_bytes, [&](int row) {
                return gradient.meeting(first_row + step).contains(row) ? kAllSheets : kNotUsed;
              });
        },
        [&](int step, const Slot* buffer) {
          if (!gradient.meeting(first_row + step).contains(place.y)) return;
          worker.add(layout, buffer, buffer + side.weights_slot, displacements);
        });
  }
  worker.write(side.sums.layout(), place, plan.scale, shared_memory<Real>());
  side.sums.write(shared_memory<Real>(), gradient.target[part].from(0, channel, y, x));
}

template <class Worker>
__global__ void __launch_bounds__(Worker::kMostWarps* kWarp, 2)
    band_gradient_kernel(const __grid_constant__ GradientLaunch<Worker> plan) {
  int block = static_cast<int>(blockIdx.x);
  const int side = plan.side_count.split(block);
  make_gradient(plan, plan.sides[side], block);
}

template <class Worker>
class GradientPlanner {
 public:
  GradientPlanner(const BandArgs& args, const BandGradients& gradients)
      : args_(args), gradients_(gradients) {}

  GradientTile choose_tile(const gpu::Capacity& capacity) const {
    constexpr int kColumns = Worker::kColumns;
    constexpr int kChannels = Worker::kChannels;
    TileChoice<GradientTile> choice(capacity, 2 * Worker::kMostWarps * kWarp);
    const int whole = args_.patch().width;
    for (int most = 96; most >= 6; most /= 2) {
      const int chunk = whole <= most ? whole : round_up(even_part(whole, most), 8);
      for (int rows = 1; rows <= Worker::kMostWarps; rows *= 2) {
        for (int deep = 1; rows * deep <= Worker::kMostWarps; ++deep) {
          for (int across = 1; rows * deep * across <= Worker::kMostWarps; ++across) {
            const GradientTile tile{
                {across * kColumns, rows}, deep * kChannels, chunk, rows * deep * across * kWarp};
            if (!choice.consider(tile, shape(tile), work_clocks(tile), memory_clocks(tile)) ||
                tile.pixels.width >= gradients_.size.width)
              break;
          }
          if (deep * kChannels >= args_.channels()) break;
        }
      }
      if (choice.best()) break;
    }
    return choice.best().value();
  }

  LaunchShape shape(const GradientTile& tile) const {
    int bytes = sums_layout(tile).slots() * sizeof(Real);
    for (const BandGradient& gradient : gradients_) {
      const StepLayout step = Worker::layout_for(gradient, tile);
      bytes = larger(
          bytes,
          buffer_bytes(tile, step) +
              decltype(Side::source)::table_bytes(step.source, source_granule(gradient, step)) +
              decltype(Side::weights)::table_bytes(step.weights, weights_granule(gradient, step)));
    }
    return {gradients_.count * args_.parts.count() *
                tiles_for(gradients_.size, tile.pixels).area() *
                divide_up(args_.channels(), tile.channels),
            tile.threads, bytes};
  }

  GradientLaunch<Worker> plan(const GradientTile& tile) const {
    const Size tiles = tiles_for(gradients_.size, tile.pixels);
    GradientLaunch<Worker> plan{{},
                                args_.comparison,
                                static_cast<Real>(args_.scale),
                                tile,
                                Divisor(gradients_.count),
                                Divisor(divide_up(args_.channels(), tile.channels)),
                                Divisor(tiles.width),
                                Divisor(tiles.height),
                                PartDivisor(args_.parts),
                                Divisor(tile.pixels.width / Worker::kColumns),
                                Divisor(tile.channels / Worker::kChannels)};
    for (int i = 0; i < gradients_.count; ++i) plan.sides[i] = side(gradients_.sides[i], tile);
    return plan;
  }

 private:
  using Slot = typename Worker::Slot;
  using Real = typename Worker::Real;
  using Side = GradientSide<Worker>;

  static TileLayout sums_layout(const GradientTile& tile) {
    return with_skewed_sheets<Real>(1, tile.channels, tile.pixels);
  }
  static int shear(const BandGradient& gradient) { return Worker::kShears ? gradient.skew : 0; }

  int steps(const GradientTile& tile) const {
    return tile.pixels.height + args_.patch().height - 1;
  }
  int buffer_bytes(const GradientTile& tile, const StepLayout& step) const {
    return smaller(steps(tile), kGradientStages) * (step.source.slots() + step.weights.slots()) *
           sizeof(Slot);
  }

  int granule(const Lattice& lattice, int shift, int most) const {
    return widest_granule(lattice.from(0, -shift), args_.parts, most);
  }
  int source_granule(const BandGradient& gradient, const StepLayout& step) const {
    return granule(gradient.source, step.shift, kWidest<Slot>);
  }
  int weights_granule(const BandGradient& gradient, const StepLayout& step) const {
    return shear(gradient) != 0
               ? 1
               : granule(gradient.weights, gradient.skew * step.shift, kWidest<Slot>);
  }

  Side side(const BandGradient& gradient, const GradientTile& tile) const {
    const StepLayout step = Worker::layout_for(gradient, tile);
    const int element_bytes = args_.a.first.element_bytes;
    Side side{
        gradient,
        step,
        step.source.slots(),
        step.source.slots() + step.weights.slots(),
        gradient.source.first.row_stride * element_bytes,
        gradient.facing_step() * element_bytes,
        {step.source, gradient.source.first, source_granule(gradient, step)},
        {step.weights, gradient.weights.first, weights_granule(gradient, step), shear(gradient)},
        {sums_layout(tile), gradient.own.first, granule(gradient.own, 0, kWidest<Real>)},
        {sums_layout(tile), gradient.target.first, granule(gradient.target, 0, kWidest<Real>),
         tile.threads}};
    side.weights.place_table(side.source.place_table(buffer_bytes(tile, step), false), true);
    return side;
  }

  double work_clocks(const GradientTile& tile) const {
    constexpr double kLoadingClocks = 25;
    // Each row waits through the steps that only the others use, which other blocks partly fill.
    const double rows = (3.0 * steps(tile) + args_.patch().height) / 4;
    return (Worker::kClocksPerDisplacement * args_.patch().width * rows +
            kLoadingClocks * steps(tile)) *
           (tile.threads / kWarp);
  }

  double memory_clocks(const GradientTile& tile) const {
    const StepLayout step = Worker::layout_for(gradients_.sides[gradients_.count - 1], tile);
    const double bytes =
        step.source.sheets * bytes_moved(step.source, args_.a.first) * steps(tile) +
        step.weights.sheets * bytes_moved(step.weights, args_.a.first) * args_.patch().height;
    return bytes * kClocksPerByte * divide_up(args_.patch().width, tile.chunk);
  }

  const BandArgs& args_;
  const BandGradients& gradients_;
};

template <class Worker>
void launch_band_gradients(const Cuda& cuda, const BandArgs& args, const BandGradients& gradients,
                           const gpu::Capacity& capacity) {
  const GradientPlanner<Worker> planner(args, gradients);
  const GradientTile tile = planner.choose_tile(capacity);
  LaunchShape shape = planner.shape(tile);
  shape.starts_early = capacity.overlaps_kernels;
  launch(cuda, band_gradient_kernel<Worker>, shape, planner.plan(tile));
}

/// Few channels would leave most of these tiles empty.
bool is_thin(const BandArgs& args);
void thin_band_gradients(const Cuda& cuda, const BandArgs& args, const BandGradients& gradients);

/// For 16-bit products, once the inputs are packed.
void band_gradients_on_tensor_cores(const Cuda& cuda, const BandArgs& args,
                                    const BandGradients& gradients, const gpu::Capacity& capacity);

}  // namespace costvol::ops
