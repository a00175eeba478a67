// The lanes of lanewise.h on a GPU: a thread for each pixel. cpu/lanewise-inl.h explains the names.
#pragma once

#include <variant>

#include "kernels/common/cuda/divisor.cuh"
#include "kernels/common/cuda/staging.cuh"
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/common/lanewise.h"

#define COSTVOL_TARGET on_gpu
#define COSTVOL_LANEWISE __device__ __forceinline__
#define COSTVOL_UNROLL_ON_GPU _Pragma("unroll")

namespace costvol::ops::on_gpu {

template <class Real>
COSTVOL_LANEWISE Real maximum(Real a, Real b) {
  return fmax(a, b);
}
template <class Real>
COSTVOL_LANEWISE Real absolute(Real value) {
  return fabs(value);
}
template <class Real>
COSTVOL_LANEWISE Real sign_of(Real value) {
  return value == 0 ? 0 : copysign(Real{1}, value);
}
template <class Real>
COSTVOL_LANEWISE Real falling_exp(Real value) {
  return quick_exp2(static_cast<Real>(kLog2E) * value);
}

/// T is the type of the row's elements.
template <class T, bool kIsReal>
COSTVOL_LANEWISE T* element(const Row<kIsReal>& row, int x) {
  return static_cast<T*>(row.data) + row[x];
}

template <class T>
class Lanes : public Position {
 public:
  using Real = RealFor<T>;
  template <class Any>
  using Each = Any;
  using Values = Real;

  COSTVOL_LANEWISE Lanes(Position position, int x) : Position(position), x_(x) {}

  COSTVOL_LANEWISE static Real all(Real value) { return value; }

  template <bool kIsReal>
  COSTVOL_LANEWISE Real load(const Row<kIsReal>& row, int shift = 0) const {
    return row.columns.contains(x_ + shift) ? read(row, x_ + shift) : 0;
  }
  template <bool kIsReal>
  COSTVOL_LANEWISE void store(const Row<kIsReal>& row, Real value) const {
    if (row.columns.contains(x_)) write(row, x_, value);
  }

  template <class Work, class... Operands>
  COSTVOL_LANEWISE void each(const Work& work, const Operands&... operands) const {
    work(x_, operands...);
  }
  template <class Work, class... Operands>
  COSTVOL_LANEWISE auto map(const Work& work, const Operands&... operands) const {
    return work(x_, operands...);
  }

  template <bool kIsReal, class Work>
  COSTVOL_LANEWISE auto with_elements(const Row<kIsReal>& row, const Work& work) const {
    return work(static_cast<Element<kIsReal>*>(row.data));
  }
  template <bool kIsReal>
  COSTVOL_LANEWISE Real read(const Row<kIsReal>& row, int x) const {
    return static_cast<Real>(*element<Element<kIsReal>>(row, x));
  }
  template <bool kIsReal>
  COSTVOL_LANEWISE void write(const Row<kIsReal>& row, int x, Real value) const {
    *element<Element<kIsReal>>(row, x) = static_cast<Element<kIsReal>>(value);
  }

  template <class Sum>
  COSTVOL_LANEWISE static void add(Sum* sum, Sum term) {
    atomicAdd(sum, term);
  }
  COSTVOL_LANEWISE static void raise(int* highest, int value) {
    if (value > *highest) atomicMax(highest, value);
  }

 private:
  template <bool kIsReal>
  using Element = std::conditional_t<kIsReal, Real, T>;

  int x_;
};

inline constexpr int kLanewiseThreads = 128;

template <class T, class Step>
__global__ void __launch_bounds__(kLanewiseThreads)
    lanewise_kernel(const __grid_constant__ Step step, Extent extent, int blocks_of_map) {
  TaskIndex index(blockIdx.x);
  const unsigned pixel =
      static_cast<unsigned>(index.next(blocks_of_map)) * kLanewiseThreads + threadIdx.x;
  const int inner = index.next(extent.inner);
  const int outer = index.next(extent.outer);
  TaskIndex place(pixel);
  const int x = place.next(extent.size.width);
  if (place.rest() < extent.size.height)
    compute(step, Lanes<T>({index.rest(), outer, inner, place.rest()}, x));
}

/// A step with a kernel of its own specialises this.
template <class Step>
void launch_step(const Cuda& cuda, DType dtype, const Step& step) {
  const Extent extent = step.extent();
  const int blocks =
      task_count(round_up<std::int64_t>(extent.size.area(), kLanewiseThreads)) / kLanewiseThreads;
  const LaunchShape shape{std::int64_t{blocks} * extent.inner * extent.outer * extent.items,
                          kLanewiseThreads};
  if (shape.blocks == 0) return;
  with_cuda_float_type(dtype, [&](auto zero) {
    launch(cuda, lanewise_kernel<decltype(zero), Step>, shape, step, extent, blocks);
  });
}

template <class Steps>
void run_lanewise(const Cuda& cuda, DType dtype, const Steps& steps) {
  std::visit([&](const auto& step) { launch_step(cuda, dtype, step); }, steps);
}

}  // namespace costvol::ops::on_gpu

#define COSTVOL_DEFINE_RUN(Steps)                              \
  namespace costvol::ops {                                     \
  void run(const Cuda& cuda, DType dtype, const Steps& step) { \
    on_gpu::run_lanewise(cuda, dtype, step);                   \
  }                                                            \
  }
