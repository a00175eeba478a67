// Warp, backward. The field's gradient gathers, and the image's scatters with atomics. Where a
// thread's right corners are its neighbour's left ones, as in any smooth field, the neighbour adds
// both, which halves the atomics.
//
// Whole numbers add up the same in any order, so the deterministic sums are in fixed point.
#include "kernels/cuda/warp_sample.cuh"

namespace costvol::kernels {
namespace {

using Fixed = unsigned long long;  // The type that atomicAdd takes.

// Finite terms are even numbers, so the last bit can say that a sum has met another.
constexpr Fixed kNotFinite = 1;

// Where the image's gradient is summed: a dense array, which starts as zeros.
struct Workspace {
  Workspace(Arena& arena, const WarpBackwardArgs& backward) : sums(backward.grad_image) {
    if (sums.data == nullptr) return;
    const WarpArgs& args = backward.forward;
    const std::int64_t planes = std::int64_t{args.batches()} * args.channels();
    const DType dtype = backward.deterministic ? DType::float64 : real_dtype_for(sums.dtype);
    const Dims shape{args.batches(), args.channels(), sums.rows.end, sums.columns.end};
    const Dims strides{sums.layer_stride, sums.plane_stride, sums.row_stride, sums.column_stride};
    is_separate = backward.deterministic || dtype != sums.dtype || strides != dense_strides(shape);
    cleared_bytes = element_count(shape) * size_of(dtype);
    if (!is_separate) return;
    const Dims dense = dense_strides(shape);
    sums.data = arena.take(dtype, element_count(shape));
    sums.layer_stride = dense[0];
    sums.plane_stride = dense[1];
    sums.row_stride = dense[2];
    sums.column_stride = 1;
    if (backward.deterministic) exponents = arena.take<int>(planes);
    cleared_bytes = arena.used();
    while ((std::int64_t{1} << term_bits) < args.size().area()) ++term_bits;
  }

  /// The power of two that turns a plane's terms into whole numbers, whose sum cannot overflow.
  __device__ int fixed_shift(std::int64_t plane) const {
    return 60 - term_bits - (exponents[plane] - kExponentBias);
  }

  static constexpr int kExponentBias = 2000;  ///< Makes every exponent positive.

  Slice sums;
  bool is_separate = false;  ///< Otherwise the sums are the gradient itself.
  std::int64_t cleared_bytes = 0;
  int* exponents = nullptr;  ///< Of the largest finite value in each plane of `grad_out`.
  int term_bits = 0;
};

// A block takes every `blocks`th group of rows of one plane.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    exponent_kernel(const __grid_constant__ Slice grad_out, int blocks, int* exponents) {
  TaskIndex task(blockIdx.x);
  const int first = task.next(blocks) * kBlockRows + warp_index();
  const int plane = task.next(grad_out.planes);
  RealFor<T> peak = 0;
  for (int y = first; y < grad_out.rows.end; y += blocks * kBlockRows) {
    const T* const row = grad_out.at<T>(task.rest(), plane, y, 0);
#pragma unroll 8
    for (int x = lane_index(); x < grad_out.columns.end; x += kWarp) {
      const RealFor<T> value = fabs(static_cast<RealFor<T>>(row[x * grad_out.column_stride]));
      if (isfinite(value)) peak = fmax(peak, value);
    }
  }
  const int exponent =
      static_cast<int>(warp_max(peak > 0 ? ilogb(peak) + Workspace::kExponentBias : 0));
  if (lane_index() == 0) atomicMax(exponents + blockIdx.x / blocks, exponent);
}

template <class Real>
__device__ void add_fixed(Fixed* sum, Real term, int shift) {
  if (isfinite(term)) {
    atomicAdd(sum, 2 * static_cast<Fixed>(llrint(ldexp(term, shift - 1))));
  } else {
    atomicOr(sum, kNotFinite);
  }
}

// Adds one channel of a warp's pixels to the image's gradient. The whole warp takes part.
template <class Real, bool kIsFlow>
class Scatter {
 public:
  __device__ Scatter(const Workspace& memory, const Sample<Real, kIsFlow>& sample, int layer,
                     bool is_live)
      : memory_(memory),
        sample_(sample),
        is_live_(is_live),
        plane_(std::int64_t{layer} * memory.sums.planes),
        offset_(memory.sums.offset(layer, 0, sample.down.first, sample.across.first)) {
    const bool follows =
        (__shfl_up_sync(kAllLanes, sample.across.first, 1) + 1 == sample.across.first) &
        (__shfl_up_sync(kAllLanes, sample.down.first, 1) == sample.down.first);
    const unsigned takers = __ballot_sync(kAllLanes, follows && is_live) & ~1U;
    takes_ = (takers >> lane_index() & 1) != 0;
    gives_ = (takers >> lane_index() & 2) != 0;
  }

  __device__ void next_channel(Real gradient) {
    const int shift = memory_.exponents != nullptr ? memory_.fixed_shift(plane_) : 0;
#pragma unroll
    for (int row = 0; row < (kIsFlow ? 2 : 1); ++row) {
      const auto term = [&](int column) {
        return is_live_ && sample_.uses(row, column) ? gradient * sample_.weight(row, column) : 0;
      };
      const Real given = __shfl_up_sync(kAllLanes, term(1), 1);
      const std::int64_t left = offset_ + row * memory_.sums.row_stride;
      add(left, takes_ ? term(0) + given : term(0), shift);
      add(left + 1, gives_ ? 0 : term(1), shift);
    }
    ++plane_;
    offset_ += memory_.sums.plane_stride;
  }

 private:
  // A term outside the image is zero.
  __device__ void add(std::int64_t offset, Real term, int shift) const {
    if (term == 0) return;
    if (memory_.exponents == nullptr) {
      atomicAdd(static_cast<Real*>(memory_.sums.data) + offset, term);
    } else {
      add_fixed(static_cast<Fixed*>(memory_.sums.data) + offset, term, shift);
    }
  }

  const Workspace& memory_;
  const Sample<Real, kIsFlow>& sample_;
  bool is_live_;
  bool takes_;
  bool gives_;
  std::int64_t plane_;
  std::int64_t offset_;
};

template <class T, bool kIsFlow>
__global__ void __launch_bounds__(kBlockThreads)
    warp_backward_kernel(const __grid_constant__ WarpArgs args,
                         const __grid_constant__ Slice grad_field,
                         const __grid_constant__ Workspace memory, PixelGrid grid) {
  using Real = RealFor<T>;
  PixelGrid::Pixel at = grid.pixel();
  if (at.y >= args.size().height) return;
  const bool is_live = at.x < args.size().width;
  at.x = smaller(at.x, args.size().width - 1);
  const Sample<Real, kIsFlow> sample(args, at);
  Scatter<Real, kIsFlow> scatter(memory, sample, at.layer, is_live);
  const bool gathers = grad_field.data != nullptr;

  const T* from = sample.template corner_in<T>(args.image, at.layer, 0);
  const T* grad_out = args.out.at<T>(at.layer, 0, at.y, at.x);
  Real grad_u = 0;
  Real grad_v = 0;
  for (int left = args.channels(); left > 0; left -= kChannelsAtOnce) {
    Real gradients[kChannelsAtOnce];
    Corners<Real> corners[kChannelsAtOnce];
#pragma unroll
    for (int c = 0; c < kChannelsAtOnce; ++c) {
      gradients[c] = static_cast<Real>(c < left ? __ldg(grad_out) : T{});
      corners[c] = read_corners(args.image, from, [&](int row, int column) {
        return gathers && c < left && sample.has(row, column);
      });
      grad_out += args.out.plane_stride;
      from += args.image.plane_stride;
    }
#pragma unroll
    for (int c = 0; c < kChannelsAtOnce; ++c) {
      if (memory.sums.data != nullptr && c < left) scatter.next_channel(gradients[c]);
      const auto& [upper, lower] = corners[c].values;
      const auto mix = [](Real first, Real second, Real fraction) {
        return fma(fraction, second - first, first);
      };
      grad_u += gradients[c] *
                (kIsFlow ? mix(upper[1] - upper[0], lower[1] - lower[0], sample.down.fraction)
                         : upper[0] - upper[1]);
      grad_v +=
          gradients[c] * mix(lower[0] - upper[0], lower[1] - upper[1], sample.across.fraction);
    }
  }
  if (!gathers || !is_live) return;
  *grad_field.at<Real>(at.layer, 0, at.y, at.x) = sample.across.has_slope ? grad_u : 0;
  if (kIsFlow) *grad_field.at<Real>(at.layer, 1, at.y, at.x) = sample.down.has_slope ? grad_v : 0;
}

// From sums of their own to the image's gradient.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    publish_kernel(const __grid_constant__ Workspace memory,
                   const __grid_constant__ Slice grad_image, PixelGrid grid) {
  using Real = RealFor<T>;
  const auto [layer, x, y] = grid.pixel();
  if (x >= grad_image.columns.end || y >= grad_image.rows.end) return;
#pragma unroll 4
  for (int plane = 0; plane < grad_image.planes; ++plane) {
    Real sum = 0;
    if (memory.exponents == nullptr) {
      sum = __ldg(memory.sums.at<Real>(layer, plane, y, x));
    } else {
      const Fixed fixed = __ldg(memory.sums.at<Fixed>(layer, plane, y, x));
      const int shift = memory.fixed_shift(std::int64_t{layer} * grad_image.planes + plane);
      sum = (fixed & kNotFinite) != 0
                ? NAN
                : ldexp(static_cast<Real>(static_cast<std::int64_t>(fixed)), -shift);
    }
    *grad_image.at<T>(layer, plane, y, x) = static_cast<T>(sum);
  }
}

}  // namespace

std::int64_t warp_backward_scratch_bytes(const Cuda& /*cuda*/, const WarpBackwardArgs& args) {
  return bytes_for<Workspace>(args);
}

void warp_backward(const Cuda& cuda, const WarpBackwardArgs& backward, Scratch scratch) {
  const WarpArgs& args = backward.forward;
  Arena arena(scratch.data);
  const Workspace memory(arena, backward);
  if (memory.sums.data != nullptr) {
    gpu::check(cudaMemsetAsync(memory.sums.data, 0, memory.cleared_bytes, cuda.stream),
               "clear a gradient");
  }
  with_element_and_field(args, [&](auto zero, auto is_flow) {
    using T = decltype(zero);
    if (memory.exponents != nullptr) {
      const int blocks = smaller(divide_up(args.size().height, kBlockRows), 256);
      launch(cuda, exponent_kernel<T>,
             LaunchShape{std::int64_t{blocks} * args.channels() * args.batches(), kBlockThreads},
             args.out, blocks, memory.exponents);
    }
    const PixelGrid grid(args.size(), args.batches());
    launch(cuda, warp_backward_kernel<T, decltype(is_flow)::value>, grid.shape(), args,
           backward.grad_field, memory, grid);
    if (memory.is_separate) {
      const PixelGrid image_grid(args.image_size(), args.batches());
      launch(cuda, publish_kernel<T>, image_grid.shape(), memory, backward.grad_image, image_grid);
    }
  });
}

}  // namespace costvol::kernels
