#include "obstacle_options.h"

#include "costvol/message.h"

namespace costvol::cli {
namespace {

template <std::size_t kCount>
CLI::Option* add_numbers(CLI::App& command, const char* name,
                         std::optional<std::array<float, kCount>>& value, const char* help) {
  const auto take = [&value](const std::array<float, kCount>& numbers) { value = numbers; };
  return command.add_option_function<std::array<float, kCount>>(name, take, help)->delimiter(',');
}

}  // namespace

void ObstacleArguments::add_to(CLI::App& command) {
  CLI::Option* const thinned =
      add_path(command, "--voxels", voxels, "The cloud, thinned to a point a voxel: .ply or .pcd");
  add_path(command, "--height", height, "Each point's height above the ground: .pfm or .npy");
  CLI::Option* const scanned =
      add_path(command, "--scan", scan, "The range of the nearest obstacle at each bearing: .csv");
  const auto add = [&](const char* name, auto& value, const char* help) {
    return command.add_option(name, value, help)->capture_default_str();
  };
  add("--voxel-size", options.voxel_size, "In metres")->needs(thinned);
  add("--min-voxel-points", options.min_voxel_points, "A voxel with fewer is left out")
      ->needs(thinned);
  CLI::Option* const plane =
      add_numbers(command, "--ground-plane", options.ground_plane,
                  "A point is Ax + By + Cz + D above it; by default it is fitted")
          ->type_name("A,B,C,D");
  add_numbers(command, "--up", options.up, "About where a fitted ground faces; by default 0,-1,0")
      ->type_name("X,Y,Z")
      ->excludes(plane);
  add("--max-tilt-degrees", options.max_tilt_degrees, "How far from that it may face")
      ->excludes(plane);
  add("--min-height", options.min_height, "Of an obstacle, in metres above the ground")
      ->needs(scanned);
  add("--max-height", options.max_height, "Higher things are no obstacle")->needs(scanned);
  command.add_option("--max-range", options.max_range, "Of the scan; by default it suits the rig")
      ->needs(scanned);
  add("--bearing-degrees", options.bearing_degrees, "From one bearing to the next")->needs(scanned);
  add("--min-scan-points", options.min_scan_points, "Fewer make no obstacle")->needs(scanned);
}

void ObstacleArguments::check(const CLI::App& command) const {
  for (const char* name : {"--ground-plane", "--up", "--max-tilt-degrees"}) {
    if (command.count(name) > 0 && !needs_ground())
      fail<UsageError>(name, " needs --height or --scan");
  }
  try {
    options.validate();
  } catch (const InvalidArgument& error) {
    throw UsageError(error.what());
  }
}

}  // namespace costvol::cli
