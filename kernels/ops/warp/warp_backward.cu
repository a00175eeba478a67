// Warp, backward. The field's gradient gathers, and the image's scatters with atomics. Where a
// thread's right corners are its neighbour's left ones, as in any smooth field, the neighbour adds
// both, which halves the atomics.
//
// Whole numbers add up the same in any order, so the deterministic sums are in fixed point.
#include "kernels/ops/warp/warp_sample.cuh"

namespace costvol::ops {
namespace {

using Fixed = unsigned long long;  // The type that atomicAdd takes.

// Finite terms are even numbers, so the last bit can say that a sum has met another.
constexpr Fixed kNotFinite = 1;

// Where the image's gradient is summed: a dense array, which starts as zeros.
struct Workspace {
  Workspace(Arena& arena, const WarpBackwardArgs& backward) : sums(backward.grad_image) {
    if (sums.data == nullptr) return;
    const WarpArgs& args = backward.forward;
    const std::int64_t sheets = std::int64_t{args.batches()} * args.channels();
    const DType dtype = backward.deterministic ? DType::float64 : real_dtype_for(sums.dtype);
    const Dims shape{args.batches(), args.channels(), sums.rows.end, sums.columns.end};
    const Dims strides{sums.layer_stride, sums.sheet_stride, sums.row_stride, sums.column_stride};
    is_separate = backward.deterministic || dtype != sums.dtype || strides != dense_strides(shape);
    cleared_bytes = element_count(shape) * size_of(dtype);
    if (!is_separate) return;
    const Dims dense = dense_strides(shape);
    sums.data = arena.take(dtype, element_count(shape));
    sums.layer_stride = dense[0];
    sums.sheet_stride = dense[1];
    sums.row_stride = dense[2];
    sums.column_stride = 1;
    if (backward.deterministic) exponents = arena.take<int>(sheets);
    cleared_bytes = arena.used();
    while ((std::int64_t{1} << term_bits) < args.size().area()) ++term_bits;
  }

  /// The power of two that turns a sheet's terms into whole numbers, whose sum cannot overflow.
  __device__ int fixed_shift(std::int64_t sheet) const {
    return 60 - term_bits - (load_global(exponents + sheet) - kExponentBias);
  }

  static constexpr int kExponentBias = 1100;  ///< Makes every exponent positive.

  Slice sums;
  bool is_separate = false;  ///< Otherwise the sums are the gradient itself.
  std::int64_t cleared_bytes = 0;
  int* exponents = nullptr;  ///< Of the largest finite value in each sheet of `grad_out`.
  int term_bits = 0;
};

// A block takes every `blocks`th group of rows of one sheet.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    exponent_kernel(const __grid_constant__ Slice grad_out, int blocks, int* exponents) {
  TaskIndex task(blockIdx.x);
  const int first = task.next(blocks) * kBlockRows + warp_index();
  const int sheet = task.next(grad_out.sheets);
  RealFor<T> peak = 0;
  for (int y = first; y < grad_out.rows.end; y += blocks * kBlockRows) {
    const T* const row = grad_out.at<T>(task.rest(), sheet, y, 0);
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

// As ldexp, but quick: it does not look for special cases. A double's range takes two factors.
__device__ double times_two_to(double value, int exponent) {
  const auto power = [](int part) { return __hiloint2double((part + 1023) << 20, 0); };
  return value * power(exponent / 2) * power(exponent - exponent / 2);
}

// Adds a warp's pixels to the image's gradient, one channel after another. The whole warp takes
// part.
template <class Sum, class Real, bool kIsFlow>
class Scatter {
 public:
  __device__ Scatter(const Workspace& memory, const Sample<Real, kIsFlow>& sample, int layer,
                     bool is_live)
      : memory_(memory),
        sheet_(std::int64_t{layer} * memory.sums.sheets),
        first_(memory.sums.at<Sum>(layer, 0, sample.down.first, sample.across.first)) {
    const bool follows =
        (__shfl_up_sync(kAllLanes, sample.across.first, 1) + 1 == sample.across.first) &
        (__shfl_up_sync(kAllLanes, sample.down.first, 1) == sample.down.first);
    // Lane 0 has no lane before it, and has compared itself with itself.
    const unsigned takers = __ballot_sync(kAllLanes, follows && is_live) & ~1U;
    takes_ = (takers >> lane_index() & 1) != 0;
    gives_ = (takers >> lane_index() & 2) != 0;  // The next lane takes.
#pragma unroll
    for (int i = 0; i < kCorners; ++i)
      weights_[i] = is_live && sample.has(i) ? sample.weight(i) : 0;
  }

  __device__ void next(Real gradient) {
    const auto term = [&](int corner) {
      return weights_[corner] != 0 ? gradient * weights_[corner] : 0;
    };
#pragma unroll
    for (int left = 0; left < kCorners; left += 2) {
      const Real given = __shfl_up_sync(kAllLanes, term(left + 1), 1);
      Sum* const sum = left == 0 ? first_ : first_ + memory_.sums.row_stride;
      add(sum, takes_ ? term(left) + given : term(left));
      add(sum + 1, gives_ ? 0 : term(left + 1));
    }
    ++sheet_;
    first_ += memory_.sums.sheet_stride;
  }

 private:
  static constexpr int kCorners = Sample<Real, kIsFlow>::kCorners;

  // A term outside the image is zero.
  __device__ void add(Sum* sum, Real term) const {
    if (term == 0) return;
    if constexpr (std::is_same_v<Sum, Real>) {
      atomicAdd(sum, term);
    } else if (isfinite(term)) {
      atomicAdd(
          sum, 2 * static_cast<Fixed>(llrint(times_two_to(term, memory_.fixed_shift(sheet_) - 1))));
    } else {
      atomicOr(sum, kNotFinite);
    }
  }

  const Workspace& memory_;
  std::int64_t sheet_;
  Sum* first_;
  bool takes_;
  bool gives_;
  Real weights_[kCorners];
};

struct NoScatter {
  template <class... Arguments>
  __device__ explicit NoScatter(const Arguments&... /*unused*/) {}
  __device__ void next(double /*gradient*/) {}
};

template <class T, bool kIsFlow, class ImageGradient>
__global__ void __launch_bounds__(kBlockThreads)
    warp_backward_kernel(const __grid_constant__ WarpArgs args,
                         const __grid_constant__ Slice grad_field,
                         const __grid_constant__ Workspace memory, PixelGrid grid) {
  using Real = RealFor<T>;
  constexpr int kCorners = Sample<Real, kIsFlow>::kCorners;
  PixelColumn at = grid.column();
  const bool is_live = at.x < args.size().width;
  const bool gathers = is_live && grad_field.data != nullptr;
  at.x = smaller(at.x, args.size().width - 1);
  const T* const sheet = args.image.at<T>(at.layer, 0, 0, 0);
  const T* const out_column = args.out.at<T>(at.layer, 0, 0, at.x);
  Real* const field_column = grad_field.at<Real>(at.layer, 0, 0, at.x);

  for_each_sample<Real, kIsFlow>(args, at, [&](int y, const Sample<Real, kIsFlow>& sample) {
    ImageGradient scatter(memory, sample, at.layer, is_live);
    CornerReader<T, kCorners> reader(args.image, sheet, sample);
    const T* grad_out = out_column + y * args.out.row_stride;
    Real slopes[4] = {};  // Along the sides of the sample's cell: upper, lower, left and right.
#pragma unroll 1
    for (int left = args.channels(); left > 0; left -= kChannelsAtOnce) {
      T gradients[kChannelsAtOnce];
      T corners[kChannelsAtOnce][kCorners];
#pragma unroll
      for (int c = 0; c < kChannelsAtOnce;
           ++c, grad_out = stepped(grad_out, args.out.sheet_stride)) {
        gradients[c] = c < left ? load_global(grad_out) : T{};
        reader.next([&](int corner) { return gathers && c < left && sample.has(corner); },
                    corners[c]);
      }
#pragma unroll
      for (int c = 0; c < kChannelsAtOnce; ++c) {
        const auto gradient = static_cast<Real>(gradients[c]);
        if (c < left) scatter.next(gradient);
        const auto add = [&](int side, int from, int to) {
          slopes[side] +=
              gradient * (static_cast<Real>(corners[c][to]) - static_cast<Real>(corners[c][from]));
        };
        add(0, 0, 1);
        if constexpr (kIsFlow) {
          add(1, 2, 3);
          add(2, 0, 2);
          add(3, 1, 3);
        }
      }
    }
    if (!gathers) return;
    const auto between = [&](int side, Real fraction) {
      return fma(fraction, slopes[side + 1] - slopes[side], slopes[side]);
    };
    Real* const to = field_column + y * grad_field.row_stride;
    *to = !sample.across.has_slope ? 0 : kIsFlow ? between(0, sample.down.fraction) : -slopes[0];
    if (kIsFlow)
      to[grad_field.sheet_stride] = sample.down.has_slope ? between(2, sample.across.fraction) : 0;
  });
}

// From sums of their own to the image's gradient. The grid's layers are all the sheets.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    publish_kernel(const __grid_constant__ Workspace memory,
                   const __grid_constant__ Slice grad_image, PixelGrid grid) {
  using Real = RealFor<T>;
  const auto [layer, x, top, end] = grid.column();
  if (x >= grad_image.columns.end) return;
  const int channel = layer % grad_image.sheets;
  const std::int64_t first = memory.sums.offset(0, layer, 0, x);
  T* const to = grad_image.at<T>(layer / grad_image.sheets, channel, 0, x);
#pragma unroll 4
  for (int y = top; y < end; y += kBlockRows) {
    const std::int64_t from = first + y * memory.sums.row_stride;
    Real sum = NAN;
    if (memory.exponents == nullptr) {
      sum = load_global(static_cast<Real*>(memory.sums.data) + from);
    } else if (const Fixed fixed = load_global(static_cast<Fixed*>(memory.sums.data) + from);
               (fixed & kNotFinite) == 0) {
      sum = times_two_to(static_cast<std::int64_t>(fixed), -memory.fixed_shift(layer));
    }
    to[y * grad_image.row_stride] = static_cast<T>(sum);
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
    using Real = RealFor<T>;
    constexpr bool kIsFlow = decltype(is_flow)::value;
    if (memory.exponents != nullptr) {
      const int blocks = smaller(divide_up(args.size().height, kBlockRows), 256);
      launch(cuda, exponent_kernel<T>,
             LaunchShape{std::int64_t{blocks} * args.channels() * args.batches(), kBlockThreads},
             args.out, blocks, memory.exponents);
    }
    const PixelGrid grid(args.size(), args.batches());
    auto* kernel = warp_backward_kernel<T, kIsFlow, Scatter<Real, Real, kIsFlow>>;
    if (memory.sums.data == nullptr) kernel = warp_backward_kernel<T, kIsFlow, NoScatter>;
    if (memory.exponents != nullptr)
      kernel = warp_backward_kernel<T, kIsFlow, Scatter<Fixed, Real, kIsFlow>>;
    launch(cuda, kernel, grid.shape(), args, backward.grad_field, memory, grid);
    if (memory.is_separate) {
      const PixelGrid image_grid(args.image_size(), std::int64_t{args.batches()} * args.channels());
      launch(cuda, publish_kernel<T>, image_grid.shape(), memory, backward.grad_image, image_grid);
    }
  });
}

}  // namespace costvol::ops
