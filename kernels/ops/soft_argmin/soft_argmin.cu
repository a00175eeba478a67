// Soft-argmin with resizing. A thread takes four pixels of one row in a cell, which share their
// loads. Logits are linear between two layers, so their ends give the softmax its running maximum.
// Cells are counted from -1 here: the pixels before the first corner would overfill cell 0.
#include "kernels/ops/soft_argmin/soft_argmin.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/soft_argmin/soft_argmin-inl.h"

namespace costvol::ops::on_gpu {
namespace {

constexpr int kRun = 4;
constexpr int kRowsAtOnce = kLanewiseThreads / kWarp;
constexpr int kLayersAtOnce = 16;

template <class Real>
using Four = Vector<Real, kRun>;

struct Axis : Resizing {
  explicit Axis(const Resizing& axis)
      : Resizing(axis),
        leading(start < 0 ? static_cast<int>(divide_up(-start, step)) : 0),
        fewest(step > 0 ? static_cast<int>(unit / step) : 0) {}

  __device__ Span between(int cell) const {
    return cell < 0 ? Span{0, leading} : in(cell).within({leading, to});
  }
  template <class Real>
  __device__ Real weight_of_next(int cell, int index) const {
    return cell < 0 ? 1 : fraction<Real>(cell, index);
  }
  __device__ int corner(int cell) const { return clamped(cell, 0, from - 1); }

  int leading;
  int fewest;  ///< Indices in an inner cell, which may have one more.
};

struct ResizingPlan {
  ArgminSums step;
  Axis depth, down, across;
  /// The cells' rows are `first_row`, and then every `row_step`th.
  int first_row, row_step, rows;

  std::int64_t cells() const { return std::int64_t{step.items} * rows * (across.from + 1); }
};

struct Cell {
  __device__ Cell(const ResizingPlan& plan, std::int64_t index) {
    const std::int64_t row = index / (plan.across.from + 1);
    item = static_cast<int>(row / plan.rows);
    x = static_cast<int>(index - row * (plan.across.from + 1)) - 1;
    y = plan.first_row + plan.row_step * static_cast<int>(row - std::int64_t{item} * plan.rows);
    exists = index >= 0 && item < plan.step.items;
    item = min(item, plan.step.items - 1);
    if (!exists) return;
    rows = plan.down.between(y);
    columns = plan.across.between(x);
  }

  int item, x, y;
  bool exists;
  Span rows;  ///< Of its pixels.
  Span columns;
};

// The logits of a cell's depth, times log2(e).
template <class Real>
struct Ramp {
  int cell;
  int first;
  int count;
  Real fraction;  ///< Of the first.
  Real fraction_step;
  Four<Real> start;
  Four<Real> rise;

  __device__ Real logit(int pixel, Real k) const { return fma(k, rise[pixel], start[pixel]); }
};

template <class T, bool kHasValues>
class PixelRun {
 public:
  using Real = RealFor<T>;

  __device__ PixelRun(const ResizingPlan& plan, const Cell& cell, int y, int x)
      : plan_(plan), cell_(cell), x_(x), y_(y) {
    down = cell.rows.contains(y) ? plan.down.weight_of_next<Real>(cell.y, y) : 0;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      right[i] = has(i) ? plan.across.weight_of_next<Real>(cell.x, x + i) : 0;
      highest_[i] = kLowestLogit<Real>;
    }
    walk([&](const Ramp<Real>& ramp) { add_to_softmax(ramp); });
#pragma unroll
    for (int i = 0; i < kRun; ++i) mean[i] /= sum[i];
  }

  __device__ bool has(int i) const {
    return cell_.rows.contains(y_) && cell_.columns.contains(x_ + i);
  }
  __device__ T* out(int i) const { return element<T>(plan_.step.out(cell_.item, 0, y_), x_ + i); }

  /// Calls `visit(layer, the slopes along its logits, times the sums)`.
  template <class Visit>
  __device__ void for_each_slope(const Visit& visit) const {
    Four<Real> carried{};
    walk([&](const Ramp<Real>& ramp) {
      Four<Real> total{};
      Four<Real> far{};
      for_each_sample(ramp, [&](int i, Real k, Real weight, Real value) {
        const Real slope = weight * (value - mean[i]);
        total[i] += slope;
        far[i] = fma(slope, fma(k, ramp.fraction_step, ramp.fraction), far[i]);
      });
      Four<Real> slopes;
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        slopes[i] = carried[i] + (total[i] - far[i]);
        carried[i] = far[i];
      }
      if (ramp.cell >= 0) visit(ramp.cell, slopes);
    });
  }

  Real down;
  Four<Real> right;
  Four<Real> sum{};
  Four<Real> mean{};

 private:
  // Infinite costs become finite, so that the difference of two layers is a number.
  __device__ Four<Real> logits_of(const T (&corners)[4]) const {
    constexpr Real kLeast = kLowestLogit<Real> / 4;
    const auto scale = static_cast<Real>(plan_.step.sign * kLog2E);
    Real sides[2];
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const Real logit = fma(scale * down, static_cast<Real>(corners[2 + side]),
                             scale * (1 - down) * static_cast<Real>(corners[side]));
      sides[side] = logit < kLeast ? kLeast : logit;
    }
    Four<Real> logits;
#pragma unroll
    for (int i = 0; i < kRun; ++i) logits[i] = fma(right[i], sides[1] - sides[0], sides[0]);
    return logits;
  }

  template <class Visit>
  __device__ void walk(const Visit& visit) const {
    const Axis& depth = plan_.depth;
    const T* corners[4];
    T next[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      corners[i] = element<T>(plan_.step.cost(cell_.item, 0, plan_.down.corner(cell_.y + i / 2)),
                              plan_.across.corner(cell_.x + i % 2));
      next[i] = load_global(corners[i]);
    }
    const auto step = static_cast<int>(depth.step);
    const auto unit = static_cast<int>(depth.unit);
    const Real per_unit = 1 / static_cast<Real>(unit);
    int beyond = static_cast<int>(depth.start) + unit;  // From the cell to its first index.
    Four<Real> near = logits_of(next);
#pragma unroll 1
    for (int cell = -1, d = 0; cell < depth.from; ++cell) {
      const Four<Real> far = logits_of(next);
      if (cell + 2 < depth.from) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          corners[i] = stepped(corners[i], plan_.step.cost.strides[1]);
          next[i] = load_global(corners[i]);
        }
      }
      const bool is_last = cell == depth.from - 1;
      const int inner = depth.fewest + (beyond + depth.fewest * step < unit ? 1 : 0);
      Ramp<Real> ramp{cell,
                      d,
                      min(cell < 0  ? depth.leading
                          : is_last ? depth.to
                                    : inner,
                          depth.to - d),
                      cell < 0  ? 1
                      : is_last ? 0
                                : per_unit * beyond,
                      cell < 0 || is_last ? 0 : per_unit * step,
                      {},
                      {}};
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        ramp.start[i] = fma(ramp.fraction, far[i] - near[i], near[i]);
        ramp.rise[i] = ramp.fraction_step * (far[i] - near[i]);
      }
      visit(ramp);
      near = far;
      d += ramp.count;
      beyond += ramp.count * step - unit;
    }
  }

  // Calls `visit(pixel, place in the ramp, weight, value)`.
  template <class Visit>
  __device__ void for_each_sample(const Ramp<Real>& ramp, const Visit& visit) const {
    const auto first = static_cast<Real>(ramp.first);
    const auto take = [&](int k) {
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        Real value = first + static_cast<Real>(k);
        if (kHasValues && has(i))
          value =
              load_global(element<Real>(plan_.step.values(cell_.item, ramp.first + k, y_), x_ + i));
        visit(i, static_cast<Real>(k),
              quick_exp2(ramp.logit(i, static_cast<Real>(k)) - highest_[i]), value);
      }
    };
    // Most volumes grow at least fourfold, and constants spare those samples the loop's work.
    const int unrolled = !kHasValues && ramp.count >= kRun ? kRun : 0;
    if (unrolled > 0) {
#pragma unroll
      for (int k = 0; k < kRun; ++k) take(k);
    }
#pragma unroll 1
    for (int k = unrolled; k < ramp.count; ++k) take(k);
  }

  __device__ void add_to_softmax(const Ramp<Real>& ramp) {
    if (ramp.count == 0) return;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const Real before = highest_[i];
      highest_[i] =
          maximum(before, maximum(ramp.start[i], ramp.logit(i, static_cast<Real>(ramp.count - 1))));
      const Real fading = quick_exp2(before - highest_[i]);
      sum[i] *= fading;
      mean[i] *= fading;
    }
    for_each_sample(ramp, [&](int i, Real /*k*/, Real weight, Real value) {
      sum[i] += weight;
      mean[i] = fma(weight, value, mean[i]);
    });
  }

  const ResizingPlan& plan_;
  const Cell& cell_;
  int x_;
  int y_;
  Four<Real> highest_;
};

// A lane for each cell, and a warp for each of its rows.
template <class T, bool kHasValues>
__global__ void __launch_bounds__(kLanewiseThreads)
    resized_argmin_kernel(const __grid_constant__ ResizingPlan plan) {
  const Cell cell(plan, std::int64_t{blockIdx.x} * kWarp + lane_index());
  for (int y = cell.rows.begin + warp_index(); y < cell.rows.end; y += kRowsAtOnce) {
    for (int x = cell.columns.begin; x < cell.columns.end; x += kRun) {
      const PixelRun<T, kHasValues> run(plan, cell, y, x);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        if (run.has(i)) *run.out(i) = static_cast<T>(run.mean[i]);
      }
    }
  }
}

// What the rows of a block's cells owe their left corners, in a few layers.
template <class Real>
struct RowShares {
  Real down[kRowsAtOnce][kWarp];
  Real shares[kLayersAtOnce][kRowsAtOnce][kWarp];

  __device__ void add_to_corners(const ResizingPlan& plan, const Cell& cell, Span layers) {
    __syncthreads();
    constexpr int kTurns = kLayersAtOnce / kRowsAtOnce;
    Real* corners[2 * kTurns];
    Real sums[2 * kTurns];
#pragma unroll
    for (int i = 0; i < 2 * kTurns; ++i) {
      const int layer = i / 2 * kRowsAtOnce + warp_index();
      const int y = cell.y + i % 2;
      const bool is_own = lane_index() > 0 && cell.exists && layer < layers.length() &&
                          Size{plan.across.from, plan.down.from}.contains(cell.x, y);
      corners[i] = is_own
                       ? element<Real>(plan.step.sums(cell.item, layers.begin + layer, y), cell.x)
                       : nullptr;
      sums[i] = is_own ? *corners[i] : 0;
#pragma unroll
      for (int row = 0; row < kRowsAtOnce; ++row) {
        const Real lower = down[row][lane_index()];
        sums[i] = fma(i % 2 == 0 ? 1 - lower : lower, shares[layer][row][lane_index()], sums[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < 2 * kTurns; ++i) {
      if (corners[i] != nullptr) *corners[i] = sums[i];
    }
    __syncthreads();
  }
};

// The first lane repeats the last cell of the block before, for what it owes its right corners.
template <class T, bool kHasValues, class Real = RealFor<T>>
__global__ void __launch_bounds__(kLanewiseThreads, sizeof(Real) == 4 ? 5 : 2)
    argmin_shares_kernel(const __grid_constant__ ResizingPlan plan) {
  __shared__ RowShares<Real> rows;
  const Cell cell(plan, std::int64_t{blockIdx.x} * (kWarp - 1) + lane_index() - 1);
  for (int y = cell.rows.begin; __any_sync(kAllLanes, y < cell.rows.end); y += kRowsAtOnce) {
    for (int x = cell.columns.begin; __any_sync(kAllLanes, x < cell.columns.end); x += kRun) {
      const PixelRun<T, kHasValues> run(plan, cell, y + warp_index(), x);
      rows.down[warp_index()][lane_index()] = run.down;
      Four<Real> grads;
#pragma unroll
      for (int i = 0; i < kRun; ++i)
        grads[i] = run.has(i) ? static_cast<Real>(plan.step.sign) * static_cast<Real>(*run.out(i)) /
                                    run.sum[i]
                              : 0;
      run.for_each_slope([&](int layer, const Four<Real>& slopes) {
        Real left = 0;
        Real right = 0;
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          left = fma(grads[i] * (1 - run.right[i]), slopes[i], left);
          right = fma(grads[i] * run.right[i], slopes[i], right);
        }
        const int place = layer % kLayersAtOnce;
        rows.shares[place][warp_index()][lane_index()] = left + __shfl_up_sync(kAllLanes, right, 1);
        if (place == kLayersAtOnce - 1 || layer == plan.depth.from - 1)
          rows.add_to_corners(plan, cell, {layer - place, layer + 1});
      });
    }
  }
}

ResizingPlan plan_for(const ArgminSums& step, int first_row, int row_step) {
  return {step,
          Axis(step.depth),
          Axis(step.down),
          Axis(step.across),
          first_row,
          row_step,
          divide_up(step.down.from - first_row, row_step)};
}

}  // namespace

template <>
void launch_step(const Cuda& cuda, DType dtype, const ResizedArgmin& step) {
  const ResizingPlan plan = plan_for({step, {}}, -1, 1);
  if (plan.cells() == 0) return;
  with_cuda_float_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    launch(cuda, step.values ? resized_argmin_kernel<T, true> : resized_argmin_kernel<T, false>,
           LaunchShape{divide_up<std::int64_t>(plan.cells(), kWarp), kLanewiseThreads}, plan);
  });
}

template <>
void launch_step(const Cuda& cuda, DType dtype, const ResizedArgminShares& step) {
  const ResizingPlan plan = plan_for(step, -step.parity, 2);
  if (plan.cells() == 0) return;
  with_cuda_float_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    launch(cuda, step.values ? argmin_shares_kernel<T, true> : argmin_shares_kernel<T, false>,
           LaunchShape{divide_up<std::int64_t>(plan.cells(), kWarp - 1), kLanewiseThreads}, plan);
  });
}

}  // namespace costvol::ops::on_gpu

COSTVOL_DEFINE_RUN(ArgminStep)
