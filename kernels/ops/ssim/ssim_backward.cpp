// SSIM, backward. Each row of the map gives a row of slopes, and a ring holds as many of those as
// the window is high. ssim-inl.h says how a task works through its tile.
#include "kernels/ops/ssim/ssim.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ops/ssim/ssim_backward.cpp"
#include <hwy/foreach_target.h>

#include "kernels/ops/ssim/ssim-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// Of `weight` times SSIM, along the four means. Those along s and d are halved.
template <class Real>
HWY_INLINE Quad<Real> slopes_of(const Similarity<Real>& at, const Quad<Real>& means,
                                Reals<Real> weight) {
  const Reals<Real> luminance = at.luminance.value;
  const Reals<Real> structure = at.structure.value;
  const Reals<Real> per_square = weight * structure / at.luminance.denominator;
  const Reals<Real> per_variance = weight * luminance / at.structure.denominator;
  const Reals<Real> along_s2 = hn::NegMulAdd(structure, per_variance, per_variance);
  const Reals<Real> along_d2 = hn::NegMulSub(structure, per_variance, per_variance);
  return {{means[0] * (hn::NegMulAdd(luminance, per_square, per_square) - along_s2),
           means[1] * (hn::NegMulSub(luminance, per_square, per_square) - along_d2), along_s2,
           along_d2}};
}

template <class Real>
class Worker {
 public:
  Worker(Arena& arena, const SsimBackwardArgs& backward)
      : backward_(backward),
        args_(backward.forward),
        formula_(args_.formula<Real>()),
        images_(arena, 2 * args_.radius),
        weights_(arena, args_.radius),
        ring_(arena.take<Real>((2 * args_.radius + 1) * kRingPitch)),
        column_slopes_(arena.take<Real>(4 * kSsimPitch)),
        column_factors_(arena.take<Real>(kSsimPitch)),
        gradients_(arena.take<Real>(2 * kSsimPitch)) {}

  double sum_mask(const Tile& tile) {
    read_runs(tile.in(args_.mask), tile.runs<Real>(), weights_.row(0));
    double total = 0;
    for (int y = 0; y < tile.rows.length(); ++y) {
      Reals<Real> sums = hn::Zero(kReals);
      for (int x = 0; x < tile.columns.length(); x += kLanes<Real>) {
        sums = sums + hn::Load(kReals, weights_.row(y) + x);
      }
      total += hn::GetLane(hn::SumOfLanes(kReals, sums));
    }
    return total;
  }

  /// `factor` is that of `SsimBackwardArgs`. Gives the tile's share of its mean.
  WeightedSum write_gradients(const Tile& tile, double factor) {
    const int radius = args_.radius;
    const int length = length_with_halo<Real>(tile.columns.length(), radius);
    images_.read(args_, tile, length_with_halo<Real>(length, radius));
    weights_.read(or_ones(backward_.pixel_weights(), args_), tile, length);
    if (args_.reflects) {
      weights_.double_edges(args_.size());
      weights_.mirror(args_.size());
    }
    for (int i = 0; i < length; ++i) {
      column_factors_[i] = edge_factor(tile.columns.begin + i, args_.size().width);
    }

    WeightedSum total;
    for (int y = -2 * radius; y < tile.rows.length(); ++y) {
      make_slopes(y + 2 * radius, length);
      if (y < 0) continue;
      filter_slopes(y, length);
      const int image_y = tile.rows.begin + y;
      total.add(
          make_gradients(y, tile.columns.length(), edge_factor(image_y, args_.size().height)));
      const Tile row{tile.batch, tile.sheet, {image_y, image_y + 1}, tile.columns};
      const auto write = [&](const Real* values, const Slice& gradient) {
        if (gradient.data != nullptr)
          write_runs(values, row.runs<Real>(), factor, row.in(gradient));
      };
      write(gradients_, backward_.grad_a);
      write(gradients_ + kSsimPitch, backward_.grad_b);
      prefetch_gradients(row, image_y + 2);
    }
    return total;
  }

 private:
  static constexpr auto kReals = kTag<Real>;
  static constexpr int kValueRow = 4 * kSsimPitch;  // After a row's four slopes come its values.
  static constexpr int kRingPitch = 5 * kSsimPitch;

  Real* ring_row(int y) const { return ring_ + y % (2 * args_.radius + 1) * kRingPitch; }

  Real edge_factor(int i, int size) const {
    if (i >= size) return 0;
    return args_.reflects && (i == 0 || i == size - 1) ? 0.5 : 1;
  }

  // The next rows lie too far away for the hardware to look ahead.
  void prefetch_gradients(const Tile& tile, int y) const {
    for (const Slice* gradient : {&backward_.grad_a, &backward_.grad_b}) {
      if (gradient->data == nullptr || gradient->column_stride != 1 || !gradient->rows.contains(y))
        continue;
      const int bytes = gradient->element_bytes;
      const char* const first =
          static_cast<char*>(gradient->data) +
          gradient->offset(tile.batch, tile.sheet, y, tile.columns.begin) * bytes;
      for (int i = 0; i < tile.columns.length() * bytes; i += kCacheLine) prefetch_far(first + i);
    }
  }

  // For row `y` of the weights' patch.
  HWY_NOINLINE void make_slopes(int y, int length) const {
    const int radius = args_.radius;
    const Real* const column_means = images_.filter_columns(formula_, radius, y);
    const Real* const weights = weights_.row(y);
    Real* const to = ring_row(y);
    for (int x = 0; x < length; x += kLanes<Real>) {
      const Quad<Real> means = filter_row(formula_, radius, column_means + x);
      const Similarity<Real> similarity(formula_, means);
      slopes_of(similarity, means, hn::Load(kReals, weights + x)).store(to + x);
      hn::Store(similarity.value(formula_), kReals, to + kValueRow + x);
    }
  }

  // Down the columns, for row `y` of the tile.
  HWY_NOINLINE void filter_slopes(int y, int length) const {
    const int radius = args_.radius;
    const Real* rows[2 * kMaxSsimRadius + 1] = {};
    for (int k = 0; k <= 2 * radius; ++k) rows[k] = ring_row(y + k);
    Real* const to = column_slopes_;
    for (int x = 0; x < length; x += kLanes<Real>) {
      filter_quad(formula_, radius, [&](int k) { return rows[radius + k] + x; }).store(to + x);
    }
  }

  HWY_NOINLINE WeightedSum make_gradients(int y, int width, Real row_factor) const {
    const int radius = args_.radius;
    const Real* const sums = images_.sums(y);
    const Real* const differences = images_.differences(y);
    const Real* const weights = weights_.row(y + radius) + radius;
    const Real* const values = ring_row(y + radius) + kValueRow + radius;
    RowSum<Real> sum;
    for (int x = 0; x < width; x += kLanes<Real>) {
      const Quad<Real> slopes = filter_row(formula_, radius, column_slopes_ + x);
      const Reals<Real> s = hn::LoadU(kReals, sums + x);
      const Reals<Real> d = hn::LoadU(kReals, differences + x);
      const Reals<Real> edge = hn::Load(kReals, column_factors_ + x) * hn::Set(kReals, row_factor);
      const Reals<Real> weight = hn::LoadU(kReals, weights + x) * edge;
      const Reals<Real> per_slope = hn::Set(kReals, 2 * formula_.ssim_factor) * edge;
      const Reals<Real> l1_slope =
          hn::IfThenZeroElse(d == hn::Zero(kReals), hn::CopySign(hn::Set(kReals, 1), d) * weight *
                                                        hn::Set(kReals, formula_.l1_factor));
      const Reals<Real> grad_s = per_slope * hn::MulAdd(s, slopes[2], slopes[0]);
      const Reals<Real> grad_d =
          hn::MulAdd(per_slope, hn::MulAdd(d, slopes[3], slopes[1]), l1_slope);
      hn::Store(grad_s + grad_d, kReals, gradients_ + x);
      hn::Store(grad_s - grad_d, kReals, gradients_ + kSsimPitch + x);
      sum.add(with_l1_term(formula_, hn::LoadU(kReals, values + x), d), weight);
    }
    return sum.total();
  }

  const SsimBackwardArgs& backward_;
  const SsimArgs& args_;
  SsimFormula<Real> formula_;
  ImagePatches<Real> images_;
  Patch<Real> weights_;
  Real* ring_;
  Real* column_slopes_;
  Real* column_factors_;
  Real* gradients_;  ///< A row of each.
};

struct Workspace {
  Workspace(Arena& arena, const SsimBackwardArgs& backward)
      : tiles(backward.forward.a.rows, backward.forward.a.columns, backward.forward.channels(),
              backward.forward.batches()),
        shares(arena.take<WeightedSum>(tiles.count())),
        factors(arena.take<double>(std::max(backward.forward.groups, 1))),
        worker_bytes(backward.forward.a.dtype == DType::float64
                         ? bytes_for<Worker<double>>(backward)
                         : bytes_for<Worker<float>>(backward)) {}

  Tiles tiles;
  WeightedSum* shares;  ///< First of the mask's sums, then of the means.
  double* factors;
  std::int64_t worker_bytes;
};

std::int64_t ssim_backward_bytes(const Cpu& cpu, const SsimBackwardArgs& backward) {
  Arena measure;
  const Workspace memory(measure, backward);
  return measure.used() + std::min(cpu.threads(), memory.tiles.count()) * memory.worker_bytes;
}

double grad_mean(const Slice& grad_means, int group) {
  double value = 1;
  if (grad_means.data == nullptr) return value;
  with_float_type(grad_means.dtype, [&]<class T>(T /*zero*/) {
    value = static_cast<RealFor<T>>(*grad_means.at<T>(0, 0, 0, group));
  });
  return value;
}

template <class Real>
void run_tiles(const Cpu& cpu, const SsimBackwardArgs& backward, Scratch scratch) {
  const SsimArgs& args = backward.forward;
  Arena shared(scratch.data);
  const Workspace memory(shared, backward);
  const auto share_out = [&](const Tiles& tiles, const auto& work) {
    cpu.for_ranges(tiles.count(), 1, scratch.after(shared), memory.worker_bytes,
                   [&](int number, int /*end*/, Arena arena) {
                     memory.shares[number] = work(Worker<Real>(arena, backward), tiles[number]);
                   });
  };

  const bool has_mask = args.mask.data != nullptr;
  const Tiles mask_tiles(args.map_rows, args.map_columns, 1, args.batches());
  if (has_mask) {
    share_out(mask_tiles, [](Worker<Real> worker, const Tile& tile) {
      return WeightedSum{worker.sum_mask(tile), 0};
    });
  }
  for (int group = 0; group < std::max(args.groups, 1); ++group) {
    memory.factors[group] = backward.factor(
        has_mask ? group_total(memory.shares, mask_tiles, args.groups, group).sum : 0,
        grad_mean(backward.grad_means, group));
  }
  share_out(memory.tiles, [&](Worker<Real> worker, const Tile& tile) {
    return worker.write_gradients(tile, memory.factors[args.groups > 1 ? tile.batch : 0]);
  });
  if (args.means.data != nullptr) write_means(args, memory.shares, memory.tiles);
}

void run_ssim_backward(const Cpu& cpu, const SsimBackwardArgs& args, Scratch scratch) {
  (args.forward.a.dtype == DType::float64 ? run_tiles<double> : run_tiles<float>)(cpu, args,
                                                                                  scratch);
}

}  // namespace
}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::ops {

HWY_EXPORT(ssim_backward_bytes);
HWY_EXPORT(run_ssim_backward);

std::int64_t ssim_backward_scratch_bytes(const Cpu& cpu, const SsimBackwardArgs& args) {
  return HWY_DYNAMIC_DISPATCH(ssim_backward_bytes)(cpu, args);
}

void ssim_backward(const Cpu& cpu, const SsimBackwardArgs& args, Scratch scratch) {
  HWY_DYNAMIC_DISPATCH(run_ssim_backward)(cpu, args, scratch);
}

}  // namespace costvol::ops
#endif
