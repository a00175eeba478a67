// The working memory for one tile of a frame.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/stereo/aggregate.h"
#include "kernels/stereo/features.h"
#include "kernels/stereo/health.h"
#include "kernels/stereo/probe.h"
#include "kernels/stereo/verdict.h"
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
  bool has_refiner;
};

/// A GPU's scratch has at least this much per pixel, to stage host images and results.
inline constexpr int kStagingBytes = 32;

/// A tile is matched at full size, reduced for the near search, and in segments for bars.
struct TileShape {
  WorkspaceShape full;
  WorkspaceShape reduced;
  WorkspaceShape segments;  ///< Only what the row pass needs is set.
};

TileShape tile_shape(const Cuda& cuda, Size size, const Settings& settings);
TileShape tile_shape(const Cpu& cpu, Size size, const Settings& settings);
/// No back end or thread count needs more than this, so a frame is split the same way on all.
TileShape largest_tile_shape(Size size, const Settings& settings);

/// What is known about one of the two images.
struct ViewRasters {
  ViewRasters(Arena& arena, const WorkspaceShape& shape);

  Raster<Grey> grey;
  Raster<Colour> colour;
  Features features;
  Matches matches;
};

struct Workspace {
  Workspace(Arena& arena, const WorkspaceShape& shape);

  Size size;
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
  Raster<CellEvidence> cells;
  Matches rough_matches;
  /// The refiner's memory lies here too, as it starts when the volume is done with.
  Volume volume;
  Scratch scratch;
};

struct SegmentMemory {
  SegmentMemory(Arena& arena, const WorkspaceShape& shape);

  Raster<Colour> guide;  ///< One row.
  Matches matches;
  Volume costs;
  Scratch scratch;
};

/// What lasts for a whole frame. It is at the start of the block, so it stays put from tile to
/// tile.
struct FrameRecords {
  Extremes extremes[2];
  Probe probes[kMostProbes];
  Survey survey;
  Tally tally;
  StereoHealth health;  ///< On its way to the host.
};

struct TileMemory {
  TileMemory(Arena& arena, const TileShape& shape);

  FrameRecords* frame;
  Raster<Standing> standings;
  Workspace full;
  Workspace reduced;
  SegmentMemory segments;
};

std::int64_t tile_bytes(const TileShape& shape);

}  // namespace costvol::stereo
