#include "stereo/workspace.h"

#include <algorithm>

#include "kernels/stereo/census_cost.h"
#include "stereo/cost_builder.h"

namespace costvol::stereo {

namespace {

// The CPU keeps a band's float volume in its cache, and the GPU needs enough to be busy.
constexpr int kCpuBuilderRows = 8;
constexpr int kGpuBuilderRows = 32;

// With the scratch that a GPU needs: a second volume.
WorkspaceShape shape_with_pitch(Size size, const Settings& settings, int pitch,
                                int builder_rows = kGpuBuilderRows) {
  const Size matched{size.width, divide_up(size.height, settings.stages.row_step)};
  builder_rows = std::min(builder_rows, matched.height);
  return {size,
          matched,
          settings.candidates.count,
          pitch,
          std::max({matched.area() * pitch, size.area() * kStagingBytes, 2 * kAlignment}),
          settings.is_census(),
          builder_rows,
          builder_bytes(settings, {size.width, builder_rows})};
}

}  // namespace

WorkspaceShape workspace_shape(const Cuda& cuda, Size size, const Settings& settings) {
  return shape_with_pitch(size, settings, volume_pitch(cuda, settings.candidates.count));
}

WorkspaceShape workspace_shape(const Cpu& cpu, Size size, const Settings& settings) {
  WorkspaceShape shape = shape_with_pitch(
      size, settings, volume_pitch(cpu, settings.candidates.count), kCpuBuilderRows);
  shape.scratch_bytes =
      std::min(cpu.threads() * aggregation_bytes_per_thread(shape.matched_size, shape.pitch),
               largest_workspace_shape(size, settings).scratch_bytes);
  return shape;
}

WorkspaceShape largest_workspace_shape(Size size, const Settings& settings) {
  WorkspaceShape shape =
      shape_with_pitch(size, settings, max_volume_pitch(settings.candidates.count));
  shape.scratch_bytes =
      std::max(shape.scratch_bytes, aggregation_bytes_per_thread(shape.matched_size, shape.pitch));
  return shape;
}

ViewRasters::ViewRasters(Arena& arena, const WorkspaceShape& shape, Raster<Grey> grey_raster)
    : grey(grey_raster),
      colour(take_raster<Colour>(arena, shape.size)),
      features{take_raster<Census>(arena, shape.matched_size),
               take_raster<Gradient>(arena, shape.size)},
      matches{take_raster<Winner>(arena, shape.matched_size),
              take_raster<Rivals>(arena, shape.matched_size)} {}

Workspace::Workspace(Arena& arena, const WorkspaceShape& shape)
    : size(shape.size),
      peaks(arena.take<float>(2)),
      left(arena, shape, take_raster<Grey>(arena, size)),
      // Census is done with one image's grey before it starts on the other.
      right(arena, shape, shape.is_census ? left.grey : take_raster<Grey>(arena, size)),
      census_lookup(take_raster<std::uint8_t>(
          arena,
          shape.is_census ? census_lookup_size(shape.matched_size, shape.candidates) : Size{})),
      costs{arena.take<std::uint8_t>(
                shape.is_census ? 0 : shape.matched_size.area() * shape.candidates),
            shape.matched_size, shape.candidates},
      builder_rows(shape.builder_rows),
      builder_scratch{arena.take<std::uint8_t>(shape.builder_bytes), shape.builder_bytes},
      projected_winners(take_raster<Winner>(arena, shape.matched_size)),
      maps{take_raster<std::int32_t>(arena, size), take_raster<std::int32_t>(arena, size),
           take_raster<std::int32_t>(arena, size)},
      volume{arena.take<std::uint8_t>(shape.matched_size.area() * shape.pitch), shape.matched_size,
             shape.pitch},
      scratch{arena.take<std::uint8_t>(shape.scratch_bytes), shape.scratch_bytes} {}

std::int64_t workspace_bytes(const WorkspaceShape& shape) { return bytes_for<Workspace>(shape); }

}  // namespace costvol::stereo
