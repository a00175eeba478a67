// SSIM, forward. ssim-inl.h says how a task works through its tile.
#include "kernels/ops/ssim/ssim.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/ssim/ssim.cpp"
#include <hwy/foreach_target.h>

#include "kernels/ops/ssim/ssim-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

template <class Real>
class Worker {
 public:
  Worker(Arena& arena, const SsimArgs& args)
      : args_(args),
        formula_(args.formula<Real>()),
        images_(arena, args.radius),
        pixels_(arena, 0) {}

  void write_map(Tile tile) {
    for (int turn = 0; turn < args_.channels_per_task(); ++turn) {
      read_images({tile.batch, tile.sheet + turn, tile.rows, tile.columns});
      for (int y = 0; y < tile.rows.length(); ++y) {
        Real* const row = pixels_.row(y);
        for_each_value(tile, y, [=](int x, Reals<Real> values) HWY_ATTR {
          hn::Store(turn > 0 ? values + hn::Load(kReals, row + x) : values, kReals, row + x);
        });
      }
    }
    write_runs(pixels_.row(0), tile.runs<Real>(), 1.0 / args_.channels_per_task(),
               tile.in(args_.map));
  }

  WeightedSum sum(const Tile& tile) {
    read_images(tile);
    pixels_.read(or_ones(args_.mask, args_), tile, round_up(tile.columns.length(), kLanes<Real>));
    WeightedSum total;
    for (int y = 0; y < tile.rows.length(); ++y) {
      const Real* const weights = pixels_.row(y);
      RowSum<Real> row;
      for_each_value(tile, y, [&](int x, Reals<Real> values) HWY_ATTR {
        row.add(values, hn::Load(kReals, weights + x));
      });
      total.add(row.total());
    }
    return total;
  }

 private:
  static constexpr auto kReals = kTag<Real>;

  void read_images(const Tile& tile) {
    images_.read(args_, tile, length_with_halo<Real>(tile.columns.length(), args_.radius));
  }

  template <class Use>
  HWY_INLINE void for_each_value(const Tile& tile, int y, const Use& use) const {
    const int radius = args_.radius;
    const Real* const column_means = images_.filter_columns(formula_, radius, y);
    const Real* const differences = images_.differences(y);
    for (int x = 0, width = tile.columns.length(); x < width; x += kLanes<Real>) {
      const Similarity<Real> similarity(formula_, filter_row(formula_, radius, column_means + x));
      use(x,
          with_l1_term(formula_, similarity.value(formula_), hn::LoadU(kReals, differences + x)));
    }
  }

  const SsimArgs& args_;
  SsimFormula<Real> formula_;
  ImagePatches<Real> images_;
  Patch<Real> pixels_;  ///< The map, or the weights of a mean.
};

struct Workspace {
  Workspace(Arena& arena, const SsimArgs& args)
      : tiles(args.map_rows, args.map_columns, args.channels() / args.channels_per_task(),
              args.batches()),
        shares(arena.take<WeightedSum>(args.groups > 0 ? tiles.count() : 0)),
        worker_bytes(args.a.dtype == DType::float64 ? bytes_for<Worker<double>>(args)
                                                    : bytes_for<Worker<float>>(args)) {}

  Tiles tiles;
  WeightedSum* shares;
  std::int64_t worker_bytes;
};

std::int64_t ssim_bytes(const Cpu& cpu, const SsimArgs& args) {
  Arena measure;
  const Workspace memory(measure, args);
  return measure.used() + std::min(cpu.threads(), memory.tiles.count()) * memory.worker_bytes;
}

template <class Real>
void run_tiles(const Cpu& cpu, const SsimArgs& args, Scratch scratch) {
  Arena shared(scratch.data);
  const Workspace memory(shared, args);
  cpu.for_ranges(memory.tiles.count(), 1, scratch.after(shared), memory.worker_bytes,
                 [&](int number, int /*end*/, Arena arena) {
                   Worker<Real> worker(arena, args);
                   if (args.groups == 0) return worker.write_map(memory.tiles[number]);
                   memory.shares[number] = worker.sum(memory.tiles[number]);
                 });
  if (args.groups > 0) write_means(args, memory.shares, memory.tiles);
}

void run_ssim(const Cpu& cpu, const SsimArgs& args, Scratch scratch) {
  (args.a.dtype == DType::float64 ? run_tiles<double> : run_tiles<float>)(cpu, args, scratch);
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(ssim_bytes);
HWY_EXPORT(run_ssim);

std::int64_t ssim_scratch_bytes(const Cpu& cpu, const SsimArgs& args) {
  return HWY_DYNAMIC_DISPATCH(ssim_bytes)(cpu, args);
}

void ssim(const Cpu& cpu, const SsimArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_ssim)(cpu, args, scratch);
}

}  // namespace costvol::ops
#endif
