#include "stereo/workspace.h"

#include <algorithm>

#include "kernels/stereo/bars.h"
#include "kernels/stereo/census_cost.h"
#include "network/workspace.h"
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
          builder_bytes(settings, {size.width, builder_rows}),
          settings.stages.has_refiner};
}

WorkspaceShape largest_workspace_shape(Size size, const Settings& settings) {
  WorkspaceShape shape =
      shape_with_pitch(size, settings, max_volume_pitch(settings.candidates.count));
  shape.scratch_bytes =
      std::max(shape.scratch_bytes, aggregation_bytes_per_thread(shape.matched_size, shape.pitch));
  return shape;
}

template <class ShapeOf>
TileShape at_all_sizes(Size size, const Settings& settings, const ShapeOf& shape_of) {
  Settings whole_rows = settings;
  whole_rows.stages.row_step = 1;
  return {shape_of(size, settings),
          shape_of({size.width / kReduction, size.height / kReduction},
                   near_search_settings(settings, size)),
          shape_of(settings.requires_evidence ? segments_for(size) : Size{}, whole_rows)};
}

std::int64_t volume_bytes(const WorkspaceShape& shape) {
  return std::max(
      shape.matched_size.area() * shape.pitch,
      shape.has_refiner ? bytes_for<network::Workspace>(shape.size, network::Task::stereo) : 0);
}

}  // namespace

TileShape tile_shape(const Cuda& cuda, Size size, const Settings& settings) {
  return at_all_sizes(size, settings, [&](Size own_size, const Settings& own) {
    return shape_with_pitch(own_size, own, volume_pitch(cuda, own.candidates.count));
  });
}

TileShape tile_shape(const Cpu& cpu, Size size, const Settings& settings) {
  return at_all_sizes(size, settings, [&](Size own_size, const Settings& own) {
    WorkspaceShape shape =
        shape_with_pitch(own_size, own, volume_pitch(cpu, own.candidates.count), kCpuBuilderRows);
    shape.scratch_bytes =
        std::min(cpu.threads() * aggregation_bytes_per_thread(shape.matched_size, shape.pitch),
                 largest_workspace_shape(own_size, own).scratch_bytes);
    return shape;
  });
}

TileShape largest_tile_shape(Size size, const Settings& settings) {
  return at_all_sizes(size, settings, largest_workspace_shape);
}

ViewRasters::ViewRasters(Arena& arena, const WorkspaceShape& shape)
    : grey(take_raster<Grey>(arena, shape.size)),
      colour(take_raster<Colour>(arena, shape.size)),
      features{take_raster<Census>(arena, shape.matched_size),
               take_raster<Gradient>(arena, shape.size)},
      matches{take_raster<Winner>(arena, shape.matched_size),
              take_raster<Rivals>(arena, shape.matched_size)} {}

Workspace::Workspace(Arena& arena, const WorkspaceShape& shape)
    : size(shape.size),
      left(arena, shape),
      right(arena, shape),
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
      cells(take_raster<CellEvidence>(arena, cells_for(size))),
      rough_matches{take_raster<Winner>(arena, shape.has_refiner ? shape.matched_size : Size{}),
                    take_raster<Rivals>(arena, shape.has_refiner ? shape.matched_size : Size{})},
      volume{arena.take<std::uint8_t>(volume_bytes(shape)), shape.matched_size, shape.pitch},
      scratch{arena.take<std::uint8_t>(shape.scratch_bytes), shape.scratch_bytes} {}

SegmentMemory::SegmentMemory(Arena& arena, const WorkspaceShape& shape)
    : guide(take_raster<Colour>(arena, {shape.size.width, 1})),
      matches{take_raster<Winner>(arena, shape.size), take_raster<Rivals>(arena, shape.size)},
      costs{arena.take<std::uint8_t>(shape.size.area() * shape.pitch), shape.size, shape.pitch},
      scratch{arena.take<std::uint8_t>(shape.scratch_bytes), shape.scratch_bytes} {}

TileMemory::TileMemory(Arena& arena, const TileShape& shape)
    : frame(arena.take<FrameRecords>(1)),
      standings(take_raster<Standing>(arena, cells_for(shape.full.size))),
      full(arena, shape.full),
      reduced(arena, shape.reduced),
      segments(arena, shape.segments) {}

std::int64_t tile_bytes(const TileShape& shape) { return bytes_for<TileMemory>(shape); }

}  // namespace costvol::stereo
