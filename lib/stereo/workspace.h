// The working memory for one tile of a frame.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/stereo/aggregate.h"
#include "kernels/stereo/features.h"
#include "stereo/settings.h"

namespace costvol::stereo {

struct WorkspaceShape {
  Size size;
  Size matched_size;  ///< Only the rows that are matched.
  int candidates;
  int pitch;
  std::int64_t scratch_bytes;
  bool is_census;
  int builder_rows;  ///< Matched rows whose float volume is built at once.
  std::int64_t builder_bytes;
};

/// A GPU's scratch has at least this much per pixel, to stage host images and results.
inline constexpr int kStagingBytes = 32;

WorkspaceShape workspace_shape(const Cuda& cuda, Size size, const Settings& settings);
WorkspaceShape workspace_shape(const Cpu& cpu, Size size, const Settings& settings);
/// No back end or thread count needs more than this, so a frame is split the same way on all.
WorkspaceShape largest_workspace_shape(Size size, const Settings& settings);

/// What is known about one of the two images.
struct ViewRasters {
  ViewRasters(Arena& arena, const WorkspaceShape& shape, Raster<Grey> grey_raster);

  Raster<Grey> grey;
  Raster<Colour> colour;
  Features features;
  Matches matches;
};

struct Workspace {
  Workspace(Arena& arena, const WorkspaceShape& shape);

  Size size;
  float* peaks;  ///< One per image. First, so that they stay put from tile to tile.
  ViewRasters left;
  ViewRasters right;
  Raster<std::uint8_t> census_lookup;
  /// The costs other than census, and the memory to build them in.
  CostSheets costs;
  int builder_rows;
  Scratch builder_scratch;
  Raster<Winner> projected_winners;
  /// One holds the disparity; the others are free for each stage to use.
  std::array<Raster<std::int32_t>, 3> maps;
  Volume volume;
  Scratch scratch;
};

std::int64_t workspace_bytes(const WorkspaceShape& shape);

}  // namespace costvol::stereo
