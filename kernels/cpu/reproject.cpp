// A run of pixels at a time, in plain loops that the compiler vectorises for each target. Writing a
// large cloud takes longer than computing it, so its points bypass the cache.
#include "kernels/reproject.h"

#include <cstring>

#include "kernels/cpu/streamed_copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reproject.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::kernels::HWY_NAMESPACE {
namespace {

constexpr int kRun = 256;
constexpr std::int64_t kLeastStreamedBytes = 4 << 20;

struct Run {
  int first;
  int count;
  int y;
};

template <class T>
HWY_INLINE void copy_run(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride,
                         int count) {
  if (from_stride == 1 && to_stride == 1) {
    std::memcpy(to, from, count * sizeof(T));
    return;
  }
  for (int i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

void forget_unseen(const ReprojectArgs& args, int y) {
  // In most rows both cameras see everything.
  std::int32_t lowest = 0;
  for (int x = 0; x < args.size.width; ++x)
    lowest |= args.left_places(x, y) | args.right_places(x, y);
  for (int x = 0; x < args.size.width && lowest < 0; ++x) {
    if (args.is_unseen(x, y, args.disparity(x, y))) args.forget(x, y);
  }
}

void find_depths(const ReprojectArgs& args, Run run, float* HWY_RESTRICT depths) {
  const Projection projection = args.projection;
  copy_run(&args.disparity(run.first, run.y), args.disparity.column_stride, depths, 1, run.count);
  for (int i = 0; i < run.count; ++i) depths[i] = projection.depth(depths[i]);
  const float least = args.min_confidence;
  if (least == 0) return;
  HWY_ALIGN float confidences[kRun];
  copy_run(&args.confidence(run.first, run.y), args.confidence.column_stride, confidences, 1,
           run.count);
  for (int i = 0; i < run.count; ++i) depths[i] = confidences[i] >= least ? depths[i] : NAN;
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

template <int kWords>
void write_points(const ReprojectArgs& args, Run run, const float* depths) {
  const Projection projection = args.projection;
  constexpr int kPosition = smaller(kWords, 4);
  HWY_ALIGN float points[kRun * kWords];
  HWY_ALIGN float positions[kRun * 4];
  float* const first_halves = kWords == kPosition ? points : positions;
  for (int i = 0; i < run.count; ++i) {
    const Point point = projection.point(run.first + i, run.y, depths[i]);
    const float words[] = {point.x, point.y, point.z, 1};
    for (int word = 0; word < kPosition; ++word) first_halves[i * kPosition + word] = words[word];
  }
  if constexpr (kWords == kColouredPointWords) {
    HWY_ALIGN Colour colours[kRun];
    find_colours(args, run, colours);
    for (int i = 0; i < run.count; ++i) {
      const Colour second_half[4] = {colours[i]};
      std::memcpy(points + i * kWords, positions + i * 4, sizeof second_half);
      std::memcpy(points + i * kWords + kColourWord, second_half, sizeof second_half);
    }
  }

  float* const to = &args.cloud(run.first, run.y);
  if (args.word_stride == 1 && args.cloud.column_stride == kWords) {
    constexpr std::int64_t kPointBytes = kWords * sizeof(float);
    const bool streams = args.size.area() * kPointBytes >= kLeastStreamedBytes;
    (streams ? streamed_copy : std::memcpy)(to, points, run.count * kPointBytes);
    return;
  }
  for (int i = 0; i < run.count * kWords; ++i) {
    std::memcpy(to + i / kWords * args.cloud.column_stride + i % kWords * args.word_stride,
                points + i, sizeof(float));
  }
}

void reproject_rows(const ReprojectArgs& args, int begin, int end) {
  for (int y = begin; y < end; ++y) {
    if (args.left_places.data != nullptr) forget_unseen(args, y);
    for (int first = 0; first < args.size.width; first += kRun) {
      const Run run{first, smaller(kRun, args.size.width - first), y};
      HWY_ALIGN float depths[kRun];
      find_depths(args, run, depths);
      write_depths(args, run, depths);
      if (args.words == 3) write_points<3>(args, run, depths);
      if (args.words == 4) write_points<4>(args, run, depths);
      if (args.words == kColouredPointWords) write_points<kColouredPointWords>(args, run, depths);
    }
  }
  finish_streamed_copies();
}

}  // namespace
}  // namespace costvol::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::kernels {

HWY_EXPORT(reproject_rows);

void reproject(const Cpu& cpu, const ReprojectArgs& args) {
  constexpr int kRowsPerTask = 16;
  const auto kernel = HWY_DYNAMIC_DISPATCH(reproject_rows);
  cpu.for_ranges(args.size.height, kRowsPerTask,
                 [&](int begin, int end) { kernel(args, begin, end); });
}

}  // namespace costvol::kernels
#endif
