// Four threads take turns at the fine pixels of a coarse one, for a pair of channels. A warp then
// touches runs of memory whether a map is fine or, as RAFT's mask is, coarse.
#include "kernels/ops/convex_upsample/convex_upsample.h"

#include "kernels/common/cuda/lanewise.cuh"
// After the lanes, whose names it uses.
#include "kernels/ops/convex_upsample/convex_upsample-inl.h"

namespace costvol::ops::on_gpu {
namespace {

constexpr int kThreadsOfCell = 4;
constexpr int kCellsOfBlock = kLanewiseThreads / kThreadsOfCell;
constexpr int kPair = 2;

template <class T>
class Cell {
 public:
  using Real = RealFor<T>;

  __device__ explicit Cell(const Convex& step) : step_(step) {
    TaskIndex task(blockIdx.x);
    first_channel = kPair * task.next(divide_up(step.channels, kPair));
    const int blocks = divide_up(step.size.width * step.size.height, kCellsOfBlock);
    TaskIndex place(task.next(blocks) * kCellsOfBlock + thread_index() / kThreadsOfCell);
    item = task.rest();
    x = place.next(step.size.width);
    y = place.rest();
#pragma unroll
    for (int i = 0; i < kPair * kNeighbours; ++i)
      values[i / kNeighbours][i % kNeighbours] =
          neighbour(first_channel + i / kNeighbours, i % kNeighbours);
  }

  __device__ bool exists() const { return y < step_.size.height; }
  __device__ bool has(int channel) const { return channel < step_.channels; }

  /// Times the scale.
  __device__ Real neighbour(int channel, int k) const {
    const Offset at{x + k % 3 - 1, y + k / 3 - 1};
    if (!has(channel) || !step_.size.contains(at.x, at.y)) return 0;
    return static_cast<Real>(step_.scale) * read(step_.values(item, channel, at.y), at.x);
  }

  __device__ static Real read(const Row<false>& row, int column) {
    return static_cast<Real>(load_global(element<T>(row, column)));
  }

  /// Calls `visit(i, j, weights)` for the thread's fine pixels.
  template <class Visit>
  __device__ void for_each_pixel(const Divisor& factor, const Visit& visit) const {
    const int count = exists() ? step_.factor * step_.factor : 0;
    // The next pixel's mask travels while this one is worked on.
    T next[kNeighbours];
    const auto fetch = [&](int i) {
      if (i >= count) return;
      const int j = factor.split(i);
      const T* from = element<T>(step_.mask(item, 0, i, j, y), x);
#pragma unroll
      for (int k = 0; k < kNeighbours; ++k, from = stepped(from, step_.mask.strides[1]))
        next[k] = load_global(from);
    };
    fetch(thread_index() % kThreadsOfCell);
    for (int place = thread_index() % kThreadsOfCell; place < count; place += kThreadsOfCell) {
      Real weights[kNeighbours];
#pragma unroll
      for (int k = 0; k < kNeighbours; ++k) weights[k] = static_cast<Real>(next[k]);
      fetch(place + kThreadsOfCell);
      apply_softmax(weights);
      int i = place;
      const int j = factor.split(i);
      visit(i, j, weights);
    }
  }

  int item;
  int first_channel;
  int x;
  int y;
  Real values[kPair][kNeighbours];

 private:
  __device__ static void apply_softmax(Real (&weights)[kNeighbours]) {
    Real highest = weights[0];
    Real sum = 0;
#pragma unroll
    for (const Real weight : weights) highest = maximum(highest, weight);
#pragma unroll
    for (Real& weight : weights) sum += weight = falling_exp(weight - highest);
#pragma unroll
    for (Real& weight : weights) weight *= quick_inverse(sum);
  }

  const Convex& step_;
};

template <class Real>
__device__ Real dot(const Real (&a)[kNeighbours], const Real (&b)[kNeighbours]) {
  Real sum = 0;
#pragma unroll
  for (int k = 0; k < kNeighbours; ++k) sum = fma(a[k], b[k], sum);
  return sum;
}

template <class T, class Real = RealFor<T>>
__global__ void __launch_bounds__(kLanewiseThreads)
    convex_kernel(const __grid_constant__ Convex step, Divisor factor) {
  const Cell<T> cell(step);
  cell.for_each_pixel(factor, [&](int i, int j, const Real(&weights)[kNeighbours]) {
#pragma unroll
    for (int c = 0; c < kPair; ++c) {
      if (!cell.has(cell.first_channel + c)) continue;
      *element<T>(step.out(cell.item, cell.first_channel + c, i, j, cell.y), cell.x) =
          static_cast<T>(dot(weights, cell.values[c]));
    }
  });
}

template <class T, class Real = RealFor<T>>
__global__ void __launch_bounds__(kLanewiseThreads)
    convex_shares_kernel(const __grid_constant__ ConvexShares step, Divisor factor) {
  const Cell<T> cell(step);
  Real shares[kPair][kNeighbours] = {};
  cell.for_each_pixel(factor, [&](int i, int j, const Real(&weights)[kNeighbours]) {
    const auto grad_of = [&](int channel) {
      return cell.has(channel) ? cell.read(step.out(cell.item, channel, i, j, cell.y), cell.x) : 0;
    };
    Real slopes[kNeighbours] = {};
#pragma unroll
    for (int c = 0; c < kPair; ++c) {
      const Real grad = grad_of(cell.first_channel + c);
#pragma unroll
      for (int k = 0; k < kNeighbours; ++k) {
        shares[c][k] = fma(grad, weights[k], shares[c][k]);
        slopes[k] = fma(grad, cell.values[c][k], slopes[k]);
      }
    }
    // The first pair's threads make the mask's gradient, to which all channels add.
    if (!step.grad_mask || cell.first_channel > 0) return;
#pragma unroll 1
    for (int channel = kPair; cell.has(channel); ++channel) {
#pragma unroll
      for (int k = 0; k < kNeighbours; ++k)
        slopes[k] = fma(grad_of(channel), cell.neighbour(channel, k), slopes[k]);
    }
    const Real mean = dot(weights, slopes);
    T* to = element<T>(step.grad_mask(cell.item, 0, i, j, cell.y), cell.x);
#pragma unroll
    for (int k = 0; k < kNeighbours; ++k, to = stepped(to, step.grad_mask.strides[1]))
      store_global(to, static_cast<T>(weights[k] * (slopes[k] - mean)));
  });

  if (!step.shares) return;
#pragma unroll
  for (int i = 0; i < kPair * kNeighbours; ++i) {
    const int channel = cell.first_channel + i / kNeighbours;
    Real sum = shares[i / kNeighbours][i % kNeighbours];
    for (int apart = 1; apart < kThreadsOfCell; apart *= 2)
      sum += __shfl_xor_sync(kAllLanes, sum, apart);
    if (thread_index() % kThreadsOfCell == i % kThreadsOfCell && cell.exists() &&
        cell.has(channel)) {
      *element<Real>(step.shares(cell.item, channel, i % kNeighbours, cell.y), cell.x) =
          static_cast<Real>(step.scale) * sum;
    }
  }
}

LaunchShape cells_of(const Convex& step) {
  return {std::int64_t{step.items} * divide_up(step.channels, kPair) *
              (task_count(round_up<std::int64_t>(step.size.area(), kCellsOfBlock)) / kCellsOfBlock),
          kLanewiseThreads};
}

}  // namespace

template <>
void launch_step(const Cuda& cuda, DType dtype, const ConvexUpsample& step) {
  if (step.items == 0) return;
  with_cuda_float_type(dtype, [&](auto zero) {
    launch(cuda, convex_kernel<decltype(zero)>, cells_of(step), Convex{step}, Divisor(step.factor));
  });
}

template <>
void launch_step(const Cuda& cuda, DType dtype, const ConvexShares& step) {
  if (step.items == 0) return;
  with_cuda_float_type(dtype, [&](auto zero) {
    launch(cuda, convex_shares_kernel<decltype(zero)>, cells_of(step), step, Divisor(step.factor));
  });
}

}  // namespace costvol::ops::on_gpu

COSTVOL_DEFINE_RUN(ConvexStep)
