#include "stereo/workspace.h"

#include <algorithm>

#include "kernels/census_cost.h"

namespace costvol::stereo {

using kernels::Size;
using kernels::take_plane;

namespace {

// With the scratch that a GPU needs: a second volume.
WorkspaceShape shape_with_pitch(Size size, const Settings& settings, int pitch) {
  const Size matched{size.width, divide_up(size.height, settings.row_step)};
  return {size, matched, settings.candidates.count, pitch,
          std::max(matched.area() * pitch, size.area() * kStagingBytes)};
}

}  // namespace

WorkspaceShape workspace_shape(const Cuda& cuda, Size size, const Settings& settings) {
  return shape_with_pitch(size, settings, kernels::volume_pitch(cuda, settings.candidates.count));
}

WorkspaceShape workspace_shape(const Cpu& cpu, Size size, const Settings& settings) {
  WorkspaceShape shape =
      shape_with_pitch(size, settings, kernels::volume_pitch(cpu, settings.candidates.count));
  shape.scratch_bytes = std::min(
      cpu.threads() * kernels::aggregation_bytes_per_thread(shape.matched_size, shape.pitch),
      largest_workspace_shape(size, settings).scratch_bytes);
  return shape;
}

WorkspaceShape largest_workspace_shape(Size size, const Settings& settings) {
  WorkspaceShape shape =
      shape_with_pitch(size, settings, kernels::max_volume_pitch(settings.candidates.count));
  shape.scratch_bytes = std::max(
      shape.scratch_bytes, kernels::aggregation_bytes_per_thread(shape.matched_size, shape.pitch));
  return shape;
}

ViewPlanes::ViewPlanes(Arena& arena, const WorkspaceShape& shape)
    : colour(take_plane<kernels::Colour>(arena, shape.size)),
      features{take_plane<kernels::Census>(arena, shape.matched_size),
               take_plane<kernels::Gradient>(arena, shape.size)},
      matches{take_plane<kernels::Winner>(arena, shape.matched_size),
              take_plane<kernels::Rivals>(arena, shape.matched_size)} {}

Workspace::Workspace(Arena& arena, const WorkspaceShape& shape)
    : size(shape.size),
      peaks(arena.take<float>(2)),
      left(arena, shape),
      right(arena, shape),
      grey(take_plane<kernels::Grey>(arena, size)),
      census_lookup(take_plane<std::uint8_t>(
          arena, kernels::census_lookup_size(shape.matched_size, shape.candidates))),
      projected_winners(take_plane<kernels::Winner>(arena, shape.matched_size)),
      maps{take_plane<std::int32_t>(arena, size), take_plane<std::int32_t>(arena, size),
           take_plane<std::int32_t>(arena, size)},
      volume{arena.take<std::uint8_t>(shape.matched_size.area() * shape.pitch), shape.matched_size,
             shape.pitch},
      scratch{arena.take<std::uint8_t>(shape.scratch_bytes), shape.scratch_bytes} {}

std::int64_t workspace_bytes(const WorkspaceShape& shape) { return bytes_for<Workspace>(shape); }

}  // namespace costvol::stereo
