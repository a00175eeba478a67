// The outputs of `disparity` that serve a planner, and their options.
#pragma once

#include "costvol/obstacles.h"
#include "options.h"

namespace costvol::cli {

struct ObstacleArguments {
  std::string voxels;
  std::string height;
  std::string scan;
  ObstacleOptions options;

  void add_to(CLI::App& command);

  bool needs_ground() const { return !height.empty() || !scan.empty(); }
  bool has_output() const { return needs_ground() || !voxels.empty(); }
  /// Throws UsageError for options that are out of bounds, or would have no effect.
  void check(const CLI::App& command) const;
};

}  // namespace costvol::cli
