// The working memory for one tile of a frame.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/aggregate.h"
#include "kernels/features.h"
#include "stereo/settings.h"

namespace costvol::stereo {

struct WorkspaceShape {
  kernels::Size size;
  kernels::Size matched_size;  ///< Only the rows that are matched.
  int candidates;
  int pitch;
  std::int64_t scratch_bytes;
  bool is_census;
  int builder_rows;  ///< Matched rows whose float volume is built at once.
  std::int64_t builder_bytes;
};

/// A GPU's scratch has at least this much per pixel, to stage host images and results.
inline constexpr int kStagingBytes = 32;

WorkspaceShape workspace_shape(const Cuda& cuda, kernels::Size size, const Settings& settings);
WorkspaceShape workspace_shape(const Cpu& cpu, kernels::Size size, const Settings& settings);
/// No back end or thread count needs more than this, so a frame is split the same way on all.
WorkspaceShape largest_workspace_shape(kernels::Size size, const Settings& settings);

/// What is known about one of the two images.
struct ViewPlanes {
  ViewPlanes(Arena& arena, const WorkspaceShape& shape, kernels::Plane<kernels::Grey> grey_plane);

  kernels::Plane<kernels::Grey> grey;
  kernels::Plane<kernels::Colour> colour;
  kernels::Features features;
  kernels::Matches matches;
};

struct Workspace {
  Workspace(Arena& arena, const WorkspaceShape& shape);

  kernels::Size size;
  float* peaks;  ///< One per image. First, so that they stay put from tile to tile.
  ViewPlanes left;
  ViewPlanes right;
  kernels::Plane<std::uint8_t> census_lookup;
  /// The costs other than census, and the memory to build them in.
  kernels::CostPlanes costs;
  int builder_rows;
  Scratch builder_scratch;
  kernels::Plane<kernels::Winner> projected_winners;
  /// One holds the disparity; the others are free for each stage to use.
  std::array<kernels::Plane<std::int32_t>, 3> maps;
  kernels::Volume volume;
  Scratch scratch;
};

std::int64_t workspace_bytes(const WorkspaceShape& shape);

}  // namespace costvol::stereo
