// Reads a map a run of pixels at a time, for loops that the compiler vectorises.
#if defined(COSTVOL_GEOMETRY_RUNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_GEOMETRY_RUNS_INL_H
#undef COSTVOL_GEOMETRY_RUNS_INL_H
#else
#define COSTVOL_GEOMETRY_RUNS_INL_H
#endif

#include <cstring>

#include "kernels/common/cpu/simd-inl.h"
#include "kernels/geometry/measured_map.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::geometry::HWY_NAMESPACE {

inline constexpr int kRun = 256;

struct Run {
  int first;
  int count;
  int y;
};

// Inlined, the copy would become a string instruction, which is slow to start.
template <class T>
HWY_NOINLINE void copy_run(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride,
                           int count) {
  if (from_stride == 1 && to_stride == 1) {
    std::memcpy(to, from, count * sizeof(T));
    return;
  }
  for (int i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

inline void load_run(const FloatMap& map, Run run, float* values) {
  copy_run(&map(run.first, run.y), map.column_stride, values, 1, run.count);
}

/// Calls `work(run, disparities)` along row `y`.
template <class Work>
void for_measured_runs(const MeasuredMap& map, int y, const Work& work) {
  for (int first = 0; first < map.size.width; first += kRun) {
    const Run run{first, smaller(kRun, map.size.width - first), y};
    HWY_ALIGN float disparities[kRun];
    load_run(map.disparity, run, disparities);
    if (map.min_confidence > 0) {
      HWY_ALIGN float confidences[kRun];
      load_run(map.confidence, run, confidences);
      for (int i = 0; i < run.count; ++i)
        disparities[i] = map.if_trusted(disparities[i], confidences[i]);
    }
    work(run, disparities);
  }
}

}  // namespace costvol::geometry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
