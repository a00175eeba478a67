// A block keeps the greys around its tile in shared memory, for seven rows of the patch at a time.
// A thread takes four pixels of a column, which share their reads. Roots and divisions set the
// pace, so a mean computes only one of the two equal terms of a pair of pixels.
#include "kernels/ops/census_loss/census_loss.h"

#include "kernels/common/cuda/divisor.cuh"
#include "kernels/common/cuda/means.cuh"
#include "kernels/common/cuda/stepped.cuh"

namespace costvol::ops {
namespace {

constexpr int kRun = 4;
constexpr int kThreads = 128;
constexpr int kTileRows = kRun * kThreads / kWarp;
constexpr int kPatchRows = 7;
constexpr int kHeldRows = kTileRows + kPatchRows - 1;

struct CensusPlan {
  CensusPlan(Arena& arena, const CensusJob& job)
      : radius(job.radius), held_width(kWarp + 2 * radius), result(job.result) {
    const auto slice_of = [](const ConstView& view) { return view ? as_slice(view) : Slice(); };
    for (int side = 0; side < 2; ++side) {
      images[side] = as_slice(job.images[side]);
      gradients[side] = slice_of(job.gradients[side]);
    }
    out = as_slice(job.out);
    weights = job.is_backward() && result == SsimResult::map ? out : slice_of(job.mask);
    tiles = tiles_for(size(), {kWarp, kTileRows});
    blocks = tiles.area() * images[0].layers;
    if (result == SsimResult::map) return;
    if (!job.is_backward()) {
      shares = arena.take<WeightedSum>(blocks);
    } else if (blocks > 0) {
      mask_sums = {arena, weights, out.columns.end};
    }
  }

  COSTVOL_HOST_DEVICE Size size() const { return {images[0].columns.end, images[0].rows.end}; }

  Slice images[2];
  Slice gradients[2];
  Slice out;
  Slice weights;  ///< Ones, if they are absent.
  int radius;
  Divisor held_width;
  SsimResult result;
  Size tiles;
  std::int64_t blocks;
  WeightedSum* shares = nullptr;
  MaskSums mask_sums;
};

/// All is zero outside the image.
template <class Real>
struct Pixel {
  Real a;
  Real b;
  Real weight;
};

// It is never fused with a sum, so equal images give exactly 0.
__device__ float rounded_product(float a, float b) { return __fmul_rn(a, b); }
__device__ double rounded_product(double a, double b) { return __dmul_rn(a, b); }

template <class Real>
struct Pair {
  __device__ Pair(const Pixel<Real>& own, const Pixel<Real>& other) {
    const Real a = other.a - own.a;
    const Real b = other.b - own.b;
    factor_a = quick_inverse_root(fma(a, a, static_cast<Real>(kCensusSoftness)));
    factor_b = quick_inverse_root(fma(b, b, static_cast<Real>(kCensusSoftness)));
    gap = rounded_product(a, factor_a) - rounded_product(b, factor_b);
    per_divisor = quick_inverse(fma(gap, gap, static_cast<Real>(kCensusKnee)));
  }
  __device__ Real loss() const { return gap * gap * per_divisor; }

  Real factor_a;  ///< It turns a's difference into t.
  Real factor_b;
  Real gap;
  Real per_divisor;
};

template <class Real>
class PatchWalk {
 public:
  __device__ explicit PatchWalk(const CensusPlan& plan) : plan_(plan) {
    TaskIndex task(blockIdx.x);
    corner_.x = kWarp * task.next(plan.tiles.width);
    corner_.y = kTileRows * task.next(plan.tiles.height);
    item = task.rest();
    x = corner_.x + lane_index();
    y = corner_.y + kRun * warp_index();
  }

  /// Calls `visit(i, dx, other)` for the offsets of pixel i from `first_dx` on.
  template <class Visit>
  __device__ void run(int first_dx, const Visit& visit) {
    const int pitch = plan_.held_width.value();
    const Pixel<Real>* const column =
        shared_memory<Pixel<Real>>() + kRun * warp_index() * pitch + plan_.radius + lane_index();
    // The middle rows come first, as they hold the own pixels.
    const int further = divide_up(plan_.radius - kPatchRows / 2, kPatchRows);
    for (int turn = 0; turn <= 2 * further; ++turn) {
      const int top = (turn <= further ? turn : further - turn) * kPatchRows - kPatchRows / 2;
      hold_rows(corner_.y + top);
#pragma unroll
      for (int i = 0; i < kRun && turn == 0; ++i) own[i] = column[(i - top) * pitch];
#pragma unroll 1
      for (int dx = first_dx; dx <= plan_.radius; ++dx) {
        Pixel<Real> others[kRun + kPatchRows - 1];
#pragma unroll
        for (int i = 0; i < kRun + kPatchRows - 1; ++i) others[i] = column[i * pitch + dx];
#pragma unroll
        for (int row = 0; row < kPatchRows; ++row) {
          if (abs(top + row) > plan_.radius) continue;
#pragma unroll
          for (int i = 0; i < kRun; ++i) visit(i, dx, others[i + row]);
        }
      }
      __syncthreads();
    }
  }

  /// To each channel of `to`, times `factor_of(channel)`.
  template <class FactorOf>
  __device__ void store(const Slice& to, const Real (&values)[kRun],
                        const FactorOf& factor_of) const {
    const int rows = x < plan_.size().width ? plan_.size().height - y : 0;
    with_stored_type<Real>(to.dtype, [&](auto zero) {
      for (int c = 0; c < to.sheets; ++c) {
        auto* next = to.at<decltype(zero)>(item, c, y, x);
#pragma unroll
        for (int i = 0; i < kRun; ++i, next = stepped(next, to.row_stride)) {
          if (i < rows) store_global(next, static_cast<decltype(zero)>(factor_of(c) * values[i]));
        }
      }
    });
  }

  int item;
  int x;
  int y;
  Pixel<Real> own[kRun];

 private:
  template <class T>
  __device__ Pixel<Real> pixel_at(int column, int row) const {
    if (!plan_.size().contains(column, row)) return {};
    const auto grey = [&](const Slice& image) -> Real {
      const T* const first = image.at<T>(item, 0, row, column);
      const auto channel = [&](int c) {
        return static_cast<Real>(load_global(first + c * image.sheet_stride));
      };
      if (image.sheets == 1) return grey_weight<Real>(1, 0) * channel(0);
      return fma(grey_weight<Real>(3, 2), channel(2),
                 fma(grey_weight<Real>(3, 1), channel(1), grey_weight<Real>(3, 0) * channel(0)));
    };
    const Slice& weights = plan_.weights;
    return {grey(plan_.images[0]), grey(plan_.images[1]),
            weights.data == nullptr
                ? 1
                : static_cast<Real>(load_global(weights.at<T>(item, 0, row, column)))};
  }

  __device__ void hold_rows(int first) const {
    const int pitch = plan_.held_width.value();
    with_stored_type<Real>(plan_.out.dtype, [&](auto zero) {
      for (int i = thread_index(); i < kHeldRows * pitch; i += kThreads) {
        int row = i;
        const int column = plan_.held_width.split(row);
        shared_memory<Pixel<Real>>()[i] =
            pixel_at<decltype(zero)>(corner_.x - plan_.radius + column, first + row);
      }
    });
    __syncthreads();
  }

  const CensusPlan& plan_;
  Offset corner_;
};

template <class Real>
__global__ void __launch_bounds__(kThreads)
    census_map_kernel(const __grid_constant__ CensusPlan plan) {
  PatchWalk<Real> walk(plan);
  Real sums[kRun] = {};
  walk.run(-plan.radius, [&](int i, int /*dx*/, const Pixel<Real>& other) {
    sums[i] += Pair<Real>(walk.own[i], other).loss();
  });
  walk.store(plan.out, sums, [&](int /*only*/) { return per_offset<Real>(plan.radius); });
}

// The left pixel of a pair adds the term with both weights. Those outside the image have no
// thread, so their neighbours count them.
template <class Real>
__global__ void __launch_bounds__(kThreads)
    census_mean_kernel(const __grid_constant__ CensusPlan plan) {
  let_next_kernel_start();
  PatchWalk<Real> walk(plan);
  Real sums[kRun] = {};
  const auto add = [&](int i, Real weight, const Pixel<Real>& other) {
    const Real loss = Pair<Real>(walk.own[i], other).loss();
    if (weight != 0) sums[i] = fma(weight, loss, sums[i]);
  };
  walk.run(0, [&](int i, int dx, const Pixel<Real>& other) {
    add(i, dx > 0 ? walk.own[i].weight + other.weight : walk.own[i].weight, other);
  });

  const int radius = plan.radius;
  WeightedSum own;
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    const int y = walk.y + i;
    if (!plan.size().contains(walk.x, y)) continue;
    const int rows_inside = Span{y - radius, y + radius + 1}.within(plan.images[0].rows).length();
    const int outside = radius * (2 * radius + 1) - min(walk.x, radius) * rows_inside;
    add(i, static_cast<Real>(outside) * walk.own[i].weight, {});
    own.add({per_offset<Real>(radius) * sums[i], walk.own[i].weight});
  }
  const WeightedSum total = block_total<kThreads>(own, shared_memory<WeightedSum>());
  if (thread_index() == 0) plan.shares[blockIdx.x] = total;
}

// What turns a pixel's weight into its loss's gradient. The whole block takes part.
template <class Real>
__device__ Real gradient_per_weight(const CensusPlan& plan, int item) {
  if (plan.result == SsimResult::map) return 1;
  const bool is_overall = plan.result == SsimResult::mean;
  const int mean = is_overall ? 0 : item;
  wait_for_earlier_kernel();
  const double sum =
      plan.mask_sums
          ? plan.mask_sums.of_mean<kThreads>(mean, shared_memory<WeightedSum>())
          : static_cast<double>(plan.size().area()) * (is_overall ? plan.images[0].layers : 1);
  Real grad = 0;
  with_stored_type<Real>(plan.out.dtype, [&](auto zero) {
    grad = static_cast<Real>(*plan.out.at<decltype(zero)>(0, 0, 0, mean));
  });
  return sum == 0 ? 0 : grad / static_cast<Real>(sum);
}

template <class Real>
__global__ void __launch_bounds__(kThreads)
    census_gradient_kernel(const __grid_constant__ CensusPlan plan) {
  PatchWalk<Real> walk(plan);
  Real slopes[2][kRun] = {};
  walk.run(-plan.radius, [&](int i, int /*dx*/, const Pixel<Real>& other) {
    const Pair<Real> pair(walk.own[i], other);
    const Real slope =
        (walk.own[i].weight + other.weight) * pair.gap * pair.per_divisor * pair.per_divisor;
    slopes[0][i] -= slope * (pair.factor_a * pair.factor_a * pair.factor_a);
    slopes[1][i] += slope * (pair.factor_b * pair.factor_b * pair.factor_b);
  });
  const Real scale = static_cast<Real>(2 * kCensusKnee * kCensusSoftness) *
                     per_offset<Real>(plan.radius) * gradient_per_weight<Real>(plan, walk.item);
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    const Slice& gradient = plan.gradients[side];
    if (gradient.data == nullptr) continue;
    walk.store(gradient, slopes[side],
               [&](int c) { return scale * grey_weight<Real>(gradient.sheets, c); });
  }
}

}  // namespace

std::int64_t scratch_bytes(const Cuda& /*cuda*/, const CensusJob& job) {
  return bytes_for<CensusPlan>(job);
}

void run(const Cuda& cuda, const CensusJob& job, Scratch scratch) {
  Arena arena(scratch.data);
  const CensusPlan plan(arena, job);
  const bool is_map = job.result == SsimResult::map;
  plan.mask_sums.run(cuda);
  with_real_type(job.out.dtype(), [&](auto zero) {
    using Real = decltype(zero);
    const auto kernel = job.is_backward() ? census_gradient_kernel<Real>
                        : is_map          ? census_map_kernel<Real>
                                          : census_mean_kernel<Real>;
    const LaunchShape shape{plan.blocks, kThreads,
                            kHeldRows * plan.held_width.value() * int{sizeof(Pixel<Real>)},
                            plan.mask_sums && gpu::capacity().overlaps_kernels};
    if (shape.blocks > 0) launch(cuda, kernel, shape, plan);
  });
  if (!job.is_backward() && !is_map && plan.out.columns.end > 0)
    write_means(cuda, plan.out, plan.shares, plan.blocks);
}

}  // namespace costvol::ops
