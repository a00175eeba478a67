// A thread makes eight outputs of a column. Where their windows overlap, it sums each row once.
#include "kernels/common/cuda/staging.cuh"
#include "kernels/ops/correlation/box_sum.h"

namespace costvol::ops {
namespace {

constexpr int kRows = 8;

COSTVOL_HOST_DEVICE std::int64_t threads_per_sheet(const Slice& to) {
  return std::int64_t{to.columns.end} * divide_up(to.rows.end, kRows);
}

// With kTaps above 0 the window is that square, and has no gaps.
template <class From, class Real, int kTaps>
__device__ void sum_windows(const BoxSumArgs& args, const Slice& from, int x, int y,
                            Real (&sums)[kRows]) {
  const From* const sheet = from.at<From>(0, 0, 0, 0);
  const int left = args.x.first + x * args.x.stride;
  const int top = args.y.first + y * args.y.stride;
  const auto at = [&](int row, int column) {
    return static_cast<Real>(sheet[row * from.row_stride + column * from.column_stride]);
  };
  if constexpr (kTaps > 0) {
#pragma unroll
    for (int i = 0; i < kRows + kTaps - 1; ++i) {
      Real sum = 0;
#pragma unroll
      for (int k = 0; k < kTaps; ++k) {
        if (from.rows.contains(top + i) && from.columns.contains(left + k)) {
          sum += at(top + i, left + k);
        }
      }
#pragma unroll
      for (int output = larger(i - kTaps + 1, 0); output <= smaller(i, kRows - 1); ++output) {
        sums[output] += sum;
      }
    }
  } else {
    const bool shares_rows = args.y.stride == args.y.dilation;
    const int distance = shares_rows ? 1 : args.y.count;
    for (int i = 0; i < (kRows - 1) * distance + args.y.count; ++i) {
      const int position = shares_rows
                               ? i * args.y.dilation
                               : i / distance * args.y.stride + i % distance * args.y.dilation;
      const int row = args.y.input_at(top + position, from.rows.end);
      if (row < 0) continue;
      Real sum = 0;
      for (int k = 0; k < args.x.count; ++k) {
        const int column = args.x.input_at(left + k * args.x.dilation, from.columns.end);
        if (column >= 0) sum += at(row, column);
      }
#pragma unroll
      for (int output = 0; output < kRows; ++output) {
        if (Span{0, args.y.count}.contains(i - output * distance)) sums[output] += sum;
      }
    }
  }
}

template <class From, int kTaps>
__global__ void box_sum_kernel(const __grid_constant__ BoxSumArgs args, int blocks_per_sheet) {
  using Real = RealFor<From>;
  let_next_kernel_start();
  const Slice& whole = args.to.first;
  TaskIndex task(blockIdx.x);
  const std::int64_t thread =
      std::int64_t{task.next(blocks_per_sheet)} * thread_count() + thread_index();
  if (thread >= threads_per_sheet(whole)) return;
  const int sheet = task.next(whole.sheets);
  const int layer = task.next(whole.layers);
  const Part part = args.parts[task.rest()];
  const int y = static_cast<int>(thread / whole.columns.end) * kRows;
  const int x = static_cast<int>(thread % whole.columns.end);

  Real sums[kRows] = {};
  sum_windows<From, Real, kTaps>(args, args.from[part].from(layer, sheet, 0, 0), x, y, sums);
  const Slice to = args.to[part];
  with_stored_type<Real>(to.dtype, [&](auto zero) {
    using To = decltype(zero);
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (y + i < to.rows.end) {
        *to.at<To>(layer, sheet, y + i, x) =
            static_cast<To>(sums[i] * static_cast<Real>(args.scale));
      }
    }
  });
}

bool is_dense(const BoxTaps& taps, int count) {
  return taps.count == count && taps.stride == 1 && taps.dilation == 1 && taps.divisor == 1;
}

}  // namespace

void box_sum(const Cuda& cuda, const BoxSumArgs& args, Scratch /*scratch*/) {
  const Slice& to = args.to.first;
  const std::int64_t per_sheet = threads_per_sheet(to);
  const int threads =
      round_up(static_cast<int>(even_part<std::int64_t>(per_sheet, kBlockThreads)), kWarp);
  const int blocks_per_sheet = task_count(divide_up<std::int64_t>(per_sheet, threads));
  const LaunchShape shape{args.parts.count() * to.layers * to.sheets * blocks_per_sheet, threads};
  with_cuda_float_type(args.from.first.dtype, [&](auto zero) {
    using From = decltype(zero);
    // The smallest window has too little work to hide a loop's.
    const bool is_smallest = is_dense(args.y, 3) && is_dense(args.x, 3);
    launch(cuda, is_smallest ? box_sum_kernel<From, 3> : box_sum_kernel<From, 0>, shape, args,
           blocks_per_sheet);
  });
}

}  // namespace costvol::ops
