#include "stereo/workspace.h"

#include <algorithm>

#include "kernels/census_cost.h"

namespace costvol::stereo {

using kernels::Size;
using kernels::take_plane;

ViewPlanes::ViewPlanes(Arena& arena, Size size)
    : colour(take_plane<kernels::Colour>(arena, size)),
      features{take_plane<kernels::Census>(arena, size),
               take_plane<kernels::Gradient>(arena, size)},
      matches{take_plane<kernels::Winner>(arena, size), take_plane<kernels::Rivals>(arena, size)} {}

Workspace::Workspace(Arena& arena, const WorkspaceShape& shape)
    : size(shape.size),
      peaks(arena.take<float>(2)),
      left(arena, size),
      right(arena, size),
      grey(take_plane<kernels::Grey>(arena, size)),
      census_lookup(
          take_plane<std::uint8_t>(arena, kernels::census_lookup_size(size, shape.candidates))),
      projected_winners(take_plane<kernels::Winner>(arena, size)),
      maps{take_plane<std::int32_t>(arena, size), take_plane<std::int32_t>(arena, size),
           take_plane<std::int32_t>(arena, size)},
      volume{arena.take<std::uint8_t>(size.area() * shape.pitch), size, shape.pitch},
      scratch{arena.take<std::uint8_t>(shape.scratch_bytes), shape.scratch_bytes} {}

WorkspaceShape largest_workspace_shape(Size size, int candidates) {
  const int pitch = kernels::max_volume_pitch(candidates);
  return {size, candidates, pitch,
          std::max(size.area() * pitch, kernels::aggregation_bytes_per_thread(size, pitch))};
}

WorkspaceShape workspace_shape(const Cuda& cuda, Size size, int candidates) {
  const int pitch = kernels::volume_pitch(cuda, candidates);
  return {size, candidates, pitch, size.area() * pitch};
}

WorkspaceShape workspace_shape(const Cpu& cpu, Size size, int candidates) {
  const int pitch = kernels::volume_pitch(cpu, candidates);
  return {size, candidates, pitch,
          std::min(cpu.threads() * kernels::aggregation_bytes_per_thread(size, pitch),
                   largest_workspace_shape(size, candidates).scratch_bytes)};
}

std::int64_t workspace_bytes(const WorkspaceShape& shape) {
  Arena measure;
  [[maybe_unused]] const Workspace workspace(measure, shape);
  return measure.used();
}

}  // namespace costvol::stereo
