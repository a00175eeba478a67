// SSIM, backward, in one pass: down the columns and along the rows for the means, then along the
// rows and down the columns for the slopes. ssim_strip.cuh says how a block walks its strip.
#include "kernels/ops/ssim/ssim_strip.cuh"

namespace costvol::ops {
namespace {

constexpr int kResidentBackwardBlocks = 3;

// The gradients come a radius later than the map's rows, so those are kept for some steps.
template <class Real>
constexpr int kKeptSteps = 1 + divide_up(kMaxSsimRadius, kStep<Real>);

template <class Real>
struct BackwardShared {
  struct MapRows {
    RealTile<Real> weights;
    RealTile<Real> values;
  };

  QuadTile<Real> half_filtered;  ///< First the means, then the slopes.
  QuadTile<Real> slopes;
  MapRows kept[kKeptSteps<Real>];
  WeightedSum room[kStripWidth / kWarp];
};

struct Workspace {
  Workspace(Arena& arena, const SsimBackwardArgs& backward) {
    const SsimArgs& args = backward.forward;
    strips = Strips(args, args.a.rows, args.a.columns, args.channels(), 2 * args.radius,
                    kResidentBackwardBlocks, kLongestSegment);
    if (args.means.data != nullptr) shares = arena.take<WeightedSum>(strips.blocks);
    mask_sums = {arena, args.mask, args.groups};
  }

  Strips strips;
  WeightedSum* shares = nullptr;
  MaskSums mask_sums;
};

// `SsimBackwardArgs::factor` for one ribbon. The whole block takes part.
template <class Real>
__device__ Real factor_of(const SsimBackwardArgs& backward, const Workspace& memory, int group,
                          WeightedSum* room) {
  const double mask_sum = memory.mask_sums ? memory.mask_sums.of_mean<kStripWidth>(group, room) : 0;
  Real grad_mean = 1;
  if (backward.grad_means.data != nullptr) {
    with_stored_type<Real>(backward.grad_means.dtype, [&](auto zero) {
      grad_mean = static_cast<Real>(*backward.grad_means.at<decltype(zero)>(0, 0, 0, group));
    });
  }
  return static_cast<Real>(backward.factor(mask_sum, grad_mean));
}

// Of `weight` times SSIM, along the four means. Those along s and d are halved.
template <class Real>
__device__ Quad<Real> slopes_of(const Similarity<Real>& at, const Quad<Real>& means, Real weight) {
  const Real luminance = at.luminance.value;
  const Real structure = at.structure.value;
  const Real per_square = weight * structure * at.luminance.inverse;
  const Real per_variance = weight * luminance * at.structure.inverse;
  const Real along_s2 = fma(-structure, per_variance, per_variance);
  const Real along_d2 = fma(-structure, per_variance, -per_variance);
  return {means[0] * (fma(-luminance, per_square, per_square) - along_s2),
          means[1] * (fma(-luminance, per_square, -per_square) - along_d2), along_s2, along_d2};
}

// Multiplies by `factor` once for an edge row and once for an edge column of a mirrored image. The
// whole warp takes part.
template <class Real>
__device__ void scale_edges(Size size, int x, int first, Real factor, PerStep<Real>& values) {
  const int y = reflected(first + lane_index() % kStep<Real>, size.height);
  const unsigned edge_rows = __ballot_sync(kAllLanes, y == 0 || y == size.height - 1);
  const Real inner = x == 0 || x == size.width - 1 ? factor : 1;
#pragma unroll
  for (int i = 0; i < kStep<Real>; ++i)
    values[i] *= (edge_rows >> i & 1) != 0 ? inner * factor : inner;
}

// For one gradient the slopes along the means of s and d can be added first, which spares a filter.
// That is compiled only for the usual call, which has no reflecting border either.
template <class Element, int kRadius, bool kIsLean, class Real = RealOf<Element>>
__global__ void __launch_bounds__(kStripWidth, resident_blocks<Real>(kResidentBackwardBlocks))
    ssim_backward_kernel(const __grid_constant__ SsimBackwardArgs backward,
                         const __grid_constant__ SsimFormula<Real> formula,
                         const __grid_constant__ Workspace memory) {
  constexpr int kRows = kStep<Real>;
  constexpr int kKept = kKeptSteps<Real>;
  const SsimArgs& args = backward.forward;
  BackwardShared<Real>& shared = *shared_memory<BackwardShared<Real>>();
  const Segment segment(args, memory.strips, 2 * kRadius);
  const Run<Real> run{};
  const int x = segment.x;
  const auto column_of = [&](const Slice& slice) {
    return Column<Element>(slice, segment.batch, segment.sheet, x);
  };
  const Column<Element> column_a = column_of(args.a);
  const Column<Element> column_b = column_of(args.b);
  const bool reflects = !kIsLean && args.reflects;
  const Real lean_sign = backward.grad_a.data != nullptr ? 1 : -1;
  const auto needed = [](const Quad<Real>& slopes) {
    return kIsLean ? Quad<Real>{{slopes[0], 0, slopes[2], slopes[3]}} : slopes;
  };

  // A step with gradients from row y on has the map's rows one radius below, and the images' two.
  PerStep<Real> a;
  PerStep<Real> b;
  PerStep<Real> weights;
  const auto fetch = [&](int y) {
    const StepRows<Real> rows(y + 2 * kRadius, args.a.rows, args.a.columns.contains(x));
    a = column_a.fetch(rows, reflects);
    b = column_b.fetch(rows, reflects);
    const Span mapped = reflects ? Span{y, y + kRadius + kRows} : args.map_rows;
    const StepRows<Real> map_rows(y + kRadius, mapped, args.map_columns.contains(x));
    weights = backward.pixel_weights().data == nullptr
                  ? ones_in(map_rows)
                  : column_of(backward.pixel_weights()).fetch(map_rows, reflects);
  };
  wait_for_earlier_kernel();
  let_next_kernel_start();
  fetch(segment.rows.begin - 4 * kRadius);
  const Real factor = factor_of<Real>(backward, memory, segment.ribbon, shared.room);

  ColumnFilter<Real, kRadius> mean_filter;
  ColumnFilter<Real, kRadius> slope_filter;
  Real sum = 0;
  Real weight = 0;
  int newest = 0;
  for (int y = segment.rows.begin - 4 * kRadius; y < segment.rows.end; y += kRows) {
    newest = newest == kKept - 1 ? 0 : newest + 1;
    widen<Element>(args.a, a);
    widen<Element>(args.a, b);
    widen<Element>(backward.pixel_weights(), weights);
    if (reflects) scale_edges(args.size(), x, y + kRadius, Real{2}, weights);
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      shared.kept[newest].weights(i, thread_index()) = weights[i];
      shared.half_filtered(i, thread_index()) = mean_filter.push(formula, powers_of(a[i], b[i]));
    }
    if (y + kRows <= segment.rows.begin - 2 * kRadius) {  // No window is complete yet.
      fetch(y + kRows);
      continue;
    }
    __syncthreads();

    const auto means = run.template filter<kRadius>(formula, shared.half_filtered);
    const PerStep<Real> run_weights = run.read(shared.kept[newest].weights);
    PerStep<Real> values;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const Similarity similarity(formula, means[i]);
      values[i] = similarity.value(formula);
      Quad<Real> slopes = slopes_of(similarity, means[i], run_weights[i]);
      if (kIsLean) slopes[0] = fma(lean_sign, slopes[1], slopes[0]);
      shared.slopes(run.row, run.column + i) = slopes;
    }
    run.write(values, shared.kept[newest].values);
    // Reading the gradients' own pixels again, from the cache, takes fewer registers than keeping
    // them.
    const StepRows<Real> rows(y, segment);
    PerStep<Real> own_a = column_a.fetch(rows);
    PerStep<Real> own_b = column_b.fetch(rows);
    __syncthreads();

    const auto row_slopes = run.template filter<kRadius>(formula, shared.slopes);
#pragma unroll
    for (int i = 0; i < kRows; ++i)
      shared.half_filtered(run.row, run.column + i) = needed(row_slopes[i]);
    if (y + kRows < segment.rows.end) fetch(y + kRows);
    __syncthreads();

    widen<Element>(args.a, own_a);
    widen<Element>(args.a, own_b);
    PerStep<Real> own_weights;
    PerStep<Real> grad_s;
    PerStep<Real> grad_d;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const int age = divide_up(kRadius - i, kRows);
      auto& kept = shared.kept[newest >= age ? newest - age : newest - age + kKept];
      const int row = i - kRadius + age * kRows;
      const Quad<Real> slopes =
          needed(slope_filter.push(formula, shared.half_filtered(i, thread_index())));
      const Real s = own_a[i] + own_b[i];
      const Real d = own_a[i] - own_b[i];
      own_weights[i] = rows.has(i) ? kept.weights(row, thread_index()) : 0;
      values[i] = fma(formula.l1_factor, fabs(d), kept.values(row, thread_index()));
      const Real l1_slope = d == 0 ? 0 : copysign(Real{1}, d) * own_weights[i];
      const Real per_slope = 2 * formula.ssim_factor * factor;
      grad_s[i] = per_slope * fma(s, slopes[2], slopes[0]);
      grad_d[i] =
          fma(per_slope, fma(d, slopes[3], slopes[1]), formula.l1_factor * factor * l1_slope);
    }
    if (reflects) {
      PerStep<Real> halves = ones_in(rows);
      scale_edges(args.size(), x, y, Real{0.5}, halves);
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        own_weights[i] *= halves[i];
        grad_s[i] *= halves[i];
        grad_d[i] *= halves[i];
      }
    }
    add_step(values, own_weights, sum, weight);
    const auto store = [&](const Slice& gradient, Real sign) {
      if (gradient.data == nullptr) return;
#pragma unroll
      for (int i = 0; i < kRows; ++i) values[i] = fma(sign, grad_d[i], grad_s[i]);
      column_of(gradient).store(rows, values);
    };
    store(backward.grad_a, 1);
    store(backward.grad_b, -1);
  }
  if (memory.shares == nullptr) return;
  const WeightedSum total = block_total<kStripWidth>({sum, weight}, shared.room);
  if (thread_index() == 0) memory.shares[blockIdx.x] = total;
}

}  // namespace

std::int64_t ssim_backward_scratch_bytes(const Cuda& /*cuda*/, const SsimBackwardArgs& args) {
  return bytes_for<Workspace>(args);
}

void ssim_backward(const Cuda& cuda, const SsimBackwardArgs& backward, Scratch scratch) {
  const SsimArgs& args = backward.forward;
  Arena arena(scratch.data);
  const Workspace memory(arena, backward);
  memory.mask_sums.run(cuda);
  const std::int64_t blocks = memory.strips.blocks;
  with_element_and_radius(args, [&](auto zero, auto radius) {
    using Real = RealOf<decltype(zero)>;
    constexpr int kRadius = decltype(radius)::value;
    constexpr bool kHasLean = kRadius == kMaxSsimRadius && std::is_same_v<decltype(zero), float>;
    const bool is_lean =
        !args.reflects && (backward.grad_a.data == nullptr || backward.grad_b.data == nullptr);
    launch(cuda,
           is_lean ? ssim_backward_kernel<decltype(zero), kRadius, kHasLean>
                   : ssim_backward_kernel<decltype(zero), kRadius, false>,
           LaunchShape{blocks, kStripWidth, sizeof(BackwardShared<Real>),
                       memory.mask_sums && gpu::capacity().overlaps_kernels},
           backward, args.formula<Real>(), memory);
  });
  if (memory.shares != nullptr) write_means(cuda, args.means, memory.shares, blocks);
}

}  // namespace costvol::ops
