// A run of pixels at a time, in plain loops that the compiler vectorises for each target. Writing a
// large cloud takes longer than computing it, so its points bypass the cache.
#include "kernels/geometry/reproject.h"

#include <cstring>

#include "kernels/common/cpu/uncached_copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/geometry/cpu/reproject.cpp"
#include <hwy/foreach_target.h>

#include "kernels/geometry/cpu/runs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::geometry::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

constexpr std::int64_t kLeastUncachedBytes = 4 << 20;

// The same run of the next row. The hardware loses track of rows that are read in pieces.
void prefetch_below(const FloatMap& map, Run run) {
  if (map.data == nullptr || map.column_stride != 1) return;
  for (int i = 0; i < run.count; i += kCacheLine / sizeof(float))
    prefetch_far(&map(run.first + i, run.y) + map.row_stride);
}

void forget_unseen(const ReprojectArgs& args, int y) {
  for (int x = 0; x < args.size.width; ++x) {
    if (args.is_unseen(x, y, args.disparity(x, y))) args.forget(x, y);
  }
}

void find_depths(const ReprojectArgs& args, Run run, float* HWY_RESTRICT depths) {
  const Projection projection = args.projection;
  load_run(args.disparity, run, depths);
  for (int i = 0; i < run.count; ++i) depths[i] = projection.depth(depths[i]);
  const float least = args.min_confidence;
  if (least == 0) return;
  HWY_ALIGN float confidences[kRun];
  load_run(args.confidence, run, confidences);
  for (int i = 0; i < run.count; ++i)
    depths[i] = confidences[i] >= least ? depths[i] : Projection::doubted(depths[i]);
}

void write_depths(const ReprojectArgs& args, Run run, const float* depths) {
  const std::int64_t stride = args.metres.column_stride;
  const std::int64_t start = run.y * args.metres.row_stride + run.first * stride;
  if (args.metres.data != nullptr) copy_run(depths, 1, args.metres.data + start, stride, run.count);
  if (args.millimetres == nullptr) return;
  HWY_ALIGN std::uint16_t millimetres[kRun];
  for (int i = 0; i < run.count; ++i) millimetres[i] = to_millimetres(depths[i]);
  copy_run(millimetres, 1, args.millimetres + start, stride, run.count);
}

void find_colours(const ReprojectArgs& args, Run run, Colour* HWY_RESTRICT colours) {
  SourceImage part = args.image;
  with_element_type(part.dtype, [&](auto zero) {
    part.data = args.image.pixel<decltype(zero)>(run.first, run.y);
  });
  part.size = {run.count, 1};
  HWY_ALIGN Grey unused[kRun];
  convert_image_row({part, args.white, {unused, 0}, {colours, 0}}, 0);
  const ReprojectArgs own = args;
  for (int i = 0; i < run.count; ++i) colours[i] = own.packed(colours[i]);
}

// `points` has room for a run, and zeros for their padding.
template <int kWords>
void write_points(const ReprojectArgs& args, Run run, const float* depths,
                  float* HWY_RESTRICT points) {
  const Projection projection = args.projection;
  HWY_ALIGN float axes[3][kRun];
  for (int i = 0; i < round_up(run.count, kIntLanes); ++i) {
    const Point point = projection.point(run.first + i, run.y, depths[i]);
    axes[0][i] = point.x;
    axes[1][i] = point.y;
    axes[2][i] = point.z;
  }
  HWY_ALIGN float positions[kRun * 4];
  for (int i = 0; i < run.count; i += kIntLanes) {
    const auto along = [&](int axis) HWY_ATTR { return hn::Load(kF32, axes[axis] + i); };
    if constexpr (kWords == 3) {
      hn::StoreInterleaved3(along(0), along(1), along(2), kF32, points + 3 * i);
    } else {
      hn::StoreInterleaved4(along(0), along(1), along(2), hn::Set(kF32, 1), kF32,
                            (kWords == 4 ? points : positions) + 4 * i);
    }
  }
  if constexpr (kWords == kColouredPointWords) {
    HWY_ALIGN Colour colours[kRun];
    find_colours(args, run, colours);
    for (int i = 0; i < run.count; ++i) {
      std::memcpy(points + i * kWords, positions + i * 4, 4 * sizeof(float));
      std::memcpy(points + i * kWords + kColourWord, colours + i, sizeof(Colour));
    }
  }

  float* const to = &args.cloud(run.first, run.y);
  if (args.word_stride == 1 && args.cloud.column_stride == kWords) {
    constexpr std::int64_t kPointBytes = kWords * sizeof(float);
    const bool bypasses_cache = args.size.area() * kPointBytes >= kLeastUncachedBytes;
    (bypasses_cache ? uncached_copy : std::memcpy)(to, points, run.count * kPointBytes);
    return;
  }
  for (int i = 0; i < run.count * kWords; ++i) {
    std::memcpy(to + i / kWords * args.cloud.column_stride + i % kWords * args.word_stride,
                points + i, sizeof(float));
  }
}

void reproject_rows(const ReprojectArgs& args, int begin, int end) {
  HWY_ALIGN float depths[kRun] = {};
  HWY_ALIGN float points[kRun * kColouredPointWords] = {};
  for (int y = begin; y < end; ++y) {
    if (args.has_unseen(y)) forget_unseen(args, y);
    for (int first = 0; first < args.size.width; first += kRun) {
      const Run run{first, smaller(kRun, args.size.width - first), y};
      prefetch_below(args.disparity, run);
      prefetch_below(args.metres, run);
      find_depths(args, run, depths);
      write_depths(args, run, depths);
      if (args.words == 3) write_points<3>(args, run, depths, points);
      if (args.words == 4) write_points<4>(args, run, depths, points);
      if (args.words == kColouredPointWords)
        write_points<kColouredPointWords>(args, run, depths, points);
    }
  }
  finish_uncached_copies();
}

}  // namespace
}  // namespace costvol::geometry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::geometry {

HWY_EXPORT(reproject_rows);

void reproject(const Cpu& cpu, const ReprojectArgs& args) {
  constexpr int kRowsPerTask = 16;
  const auto kernel = HWY_DYNAMIC_DISPATCH(reproject_rows);
  cpu.for_ranges(args.size.height, kRowsPerTask,
                 [&](int begin, int end) { kernel(args, begin, end); });
}

}  // namespace costvol::geometry
#endif
