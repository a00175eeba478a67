// Copies between tensors and buffers, for each Highway target. Other kernels call their own
// target's.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reals.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::kernels::HWY_NAMESPACE {
namespace {

template <class T, class Real>
HWY_INLINE void read_vector(const T* HWY_RESTRICT from, std::ptrdiff_t stride,
                            Real* HWY_RESTRICT to) {
  if (stride != 1) {
    for (int i = 0; i < kLanes<Real>; ++i) to[i] = static_cast<Real>(from[i * stride]);
  } else if constexpr (std::is_same_v<T, Real>) {
    hn::Store(hn::LoadU(kTag<Real>, from), kTag<Real>, to);
  } else {
#pragma GCC unroll 1  // The compiler vectorises the loop, but not its unrolled form.
    for (int i = 0; i < kLanes<Real>; ++i) to[i] = static_cast<Real>(from[i]);
  }
}

template <class T, class Real>
HWY_INLINE void write_vector(const Real* HWY_RESTRICT from, Real scale, T* HWY_RESTRICT to,
                             std::ptrdiff_t stride) {
  if (stride != 1) {
#pragma GCC unroll 4
    for (int i = 0; i < kLanes<Real>; ++i) to[i * stride] = static_cast<T>(from[i] * scale);
  } else if constexpr (std::is_same_v<T, Real>) {
    hn::StoreU(hn::Load(kTag<Real>, from) * hn::Set(kTag<Real>, scale), kTag<Real>, to);
  } else {
#pragma GCC unroll 1
    for (int i = 0; i < kLanes<Real>; ++i) to[i] = static_cast<T>(from[i] * scale);
  }
}

template <class T, class Real>
HWY_NOINLINE void read_runs_of(const Slice& slice, const Runs runs, Real* to) {
  constexpr int kCount = kLanes<Real>;
  const Slice from = slice;  // A copy, which no store can change.
  const int planes = from.rows.contains(0) ? from.planes : 0;
  for (int plane = 0; plane < runs.planes; ++plane, to += runs.plane_pitch) {
    const int first = plane * runs.shear;
    const Span inside = plane < planes ? from.columns.from(first) : Span{};
    Real* vector = to;
    for (int x = 0; x < runs.length; x += kCount, vector += runs.vector_pitch) {
      const Span lanes = inside.from(x).within({0, kCount});
      if (lanes.length() == kCount) {
        read_vector(from.at<const T>(0, plane, 0, first + x), from.column_stride, vector);
        continue;
      }
      hn::Store(hn::Zero(kTag<Real>), kTag<Real>, vector);
#pragma GCC unroll 1
      for (int i = lanes.begin; i < lanes.end; ++i) {
        vector[i] = static_cast<Real>(*from.at<const T>(0, plane, 0, first + x + i));
      }
    }
  }
}

template <class T, class Real>
HWY_NOINLINE void write_runs_of(const Real* from, const Runs runs, Real scale, const Slice& slice) {
  constexpr int kCount = kLanes<Real>;
  const Slice to = slice;
  const int planes = to.rows.contains(0) ? std::min(runs.planes, to.planes) : 0;
  const Span inside = to.columns.within({0, runs.length});
  for (int plane = 0; plane < planes; ++plane, from += runs.plane_pitch) {
    const Real* vector = from;
    for (int x = 0; x < inside.end; x += kCount, vector += runs.vector_pitch) {
      const Span lanes = inside.from(x).within({0, kCount});
      if (lanes.length() == kCount) {
        write_vector(vector, scale, to.at<T>(0, plane, 0, x), to.column_stride);
        continue;
      }
#pragma GCC unroll 1
      for (int i = lanes.begin; i < lanes.end; ++i)
        *to.at<T>(0, plane, 0, x + i) = static_cast<T>(vector[i] * scale);
    }
  }
}

}  // namespace

void read_runs(const Slice& from, const Runs& runs, float* to) {
  if (from.dtype == DType::float16) return read_runs_of<Float16>(from, runs, to);
  if (from.dtype == DType::bfloat16) return read_runs_of<BFloat16>(from, runs, to);
  read_runs_of<float>(from, runs, to);
}

void read_runs(const Slice& from, const Runs& runs, double* to) {
  read_runs_of<double>(from, runs, to);
}

void write_runs(const float* from, const Runs& runs, double scale, const Slice& to) {
  const auto factor = static_cast<float>(scale);
  if (to.dtype == DType::float16) return write_runs_of<Float16>(from, runs, factor, to);
  if (to.dtype == DType::bfloat16) return write_runs_of<BFloat16>(from, runs, factor, to);
  write_runs_of<float>(from, runs, factor, to);
}

void write_runs(const double* from, const Runs& runs, double scale, const Slice& to) {
  write_runs_of<double>(from, runs, scale, to);
}

}  // namespace costvol::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
