#include "geometry/obstacles.h"

#include <algorithm>
#include <numbers>

#include "core/message.h"
#include "core/view_checks.h"
#include "geometry/reproject.h"
#include "kernels/geometry/scan.h"
#include "kernels/geometry/voxels.h"
#include "matching/checks.h"

namespace costvol {
namespace geometry {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

ImageSize size_of_rig(const RectifiedRig& rig) {
  rig.validate();
  if (!rig.size) fail("obstacles: the rig has no size");
  return *rig.size;
}

// Where the ground is given or expected, in the camera's frame.
Level level_for(const DepthOptions& options, const std::optional<GroundPlane>& plane) {
  const auto turned_back = [&](Point direction) {
    const auto along = [&](int axis) {
      const auto column = options.transform.linear().col(axis);
      return dot({column[0], column[1], column[2]}, direction) / length(direction);
    };
    return Point{along(0), along(1), along(2)};
  };
  if (plane) {
    const auto [a, b, c, d] = *plane;
    const auto camera = options.transform.translation();
    return Level::facing(
        turned_back({a, b, c}),
        (dot({a, b, c}, {camera[0], camera[1], camera[2]}) + d) / length({a, b, c}));
  }
  const auto& up = options.obstacles.up;
  return Level::facing(up ? turned_back({(*up)[0], (*up)[1], (*up)[2]}) : Point{0, -1, 0}, NAN);
}

Level prior_of(const DepthOptions& options) {
  return level_for(options, options.obstacles.ground_plane);
}

// Whatever the reach, a pixel's match lies in the image.
float nearest_depth(const RectifiedRig& rig, int reach) {
  const ImageSize size = size_of_rig(rig);
  const int widest = std::min(reach, rig.mounting == Mounting::right ? size.width : size.height);
  return static_cast<float>(focal_baseline(rig) / std::max(widest + rig.doffs, 1.0));
}

MeasuredMap measured_map(const RectifiedRig& rig, const DepthOptions& options,
                         const DepthInputs& inputs) {
  RectifiedRig upright = rig;
  upright.mounting = Mounting::right;
  Projection projection = projection_of(upright, options, 0);
  projection.focal_baseline = static_cast<float>(focal_baseline(rig));
  return {size_of_image(inputs.disparity), projection, as_map(inputs.disparity),
          as_map(inputs.confidence), options.min_confidence};
}

struct ObstacleMemory {
  ObstacleMemory(Arena& arena, const Context& context, const RectifiedRig& rig,
                 const DepthOptions& options, const ObstacleOutputs& outputs)
      : tables(std::min(context.executor().concurrency(), 8)) {
    if (outputs.ground || outputs.height || outputs.scan) {
      guesses = arena.take<GroundGuess>(kGroundGuesses);
      level = arena.take<Level>(1);
    }
    if (outputs.scan) {
      const std::int64_t bearings = costvol::scan_layout(rig, options).bearings;
      tallies = arena.take<Tally>(tables * bearings * kTalliesOfBearing);
    }
    if (outputs.voxels) voxels = {arena, {size_of_rig(rig).width, size_of_rig(rig).height}};
  }

  int tables;
  GroundGuess* guesses = nullptr;
  Level* level = nullptr;
  Tally* tallies = nullptr;
  VoxelMemory voxels;
};

}  // namespace

void check_obstacle_outputs(const Context& context, const RectifiedRig& rig,
                            const DepthOptions& options, const ObstacleOutputs& outputs) {
  const auto& [voxels, ground, height, scan] = outputs;
  if (!voxels && !ground && !height && !scan) return;
  const ImageSize size = size_of_rig(rig);
  if (std::int64_t{size.width} * size.height > kMostObstaclePixels)
    fail("obstacles: the images are ", to_string(size), "; they may have 2^26 pixels at most");
  if (!options.transform.linear().isUnitary(1e-3F))
    fail("obstacles: transform scales or shears; it must be rigid");
  if (const Level prior = prior_of(options);
      options.obstacles.ground_plane && !prior.has_ground()) {
    fail("obstacles: the camera is ", prior.camera_height,
         " m above ground_plane; its normal must point up, and the camera be above it");
  }
  const auto check = [&](const char* name, const View& view, const Dims& shape) {
    if (view && view.shape() != shape)
      fail(name, " has shape ", to_string(view.shape()), "; it must be ", to_string(shape));
    if (view) matching::check_field(context, {name, view}, DType::float32, shape);
  };
  check("obstacles: voxels", voxels, {most_voxels(rig, options), kPackedXyz});
  check("obstacles: ground", ground, {4});
  check("obstacles: height", height, {size.height, size.width});
  check("obstacles: scan", scan, {costvol::scan_layout(rig, options).bearings});
}

std::int64_t obstacle_bytes(const Context& context, const RectifiedRig& rig,
                            const DepthOptions& options, const ObstacleOutputs& outputs) {
  return bytes_for<ObstacleMemory>(context, rig, options, outputs);
}

void write_obstacles(const Context& context, const RectifiedRig& rig, const DepthOptions& options,
                     const DepthInputs& inputs, int reach, const ObstacleOutputs& outputs,
                     void* memory, const matching::SideLane* lane) {
  Arena arena(memory);
  const ObstacleMemory own(arena, context, rig, options, outputs);
  const ObstacleOptions& chosen = options.obstacles;
  const MeasuredMap map = measured_map(rig, options, inputs);
  const auto floats = [](const View& view) { return static_cast<float*>(view.data()); };
  with_backend(context, inputs.disparity.device(), [&](const auto& backend) {
    const bool forks = lane != nullptr && outputs.voxels && own.level != nullptr;
    const auto beside = forks ? lane->fork(backend) : backend;
    if (own.level != nullptr) {
      const auto cosine = static_cast<float>(std::cos(chosen.max_tilt_degrees * kRadiansPerDegree));
      find_ground(backend, {map, prior_of(options), cosine, own.guesses, own.level,
                            floats(outputs.ground), outputs.ground.strides()[0]});
    }
    if (outputs.height) find_heights(backend, {map, own.level, as_map(outputs.height)});
    if (outputs.scan) {
      const ScanLayout layout = scan_layout(rig, options, reach);
      find_ranges(backend,
                  {map, own.level, layout.bearings, layout.first_bearing, 1 / layout.bearing_step,
                   layout.max_range, chosen.min_height, chosen.max_height, layout.min_range,
                   chosen.min_scan_points, own.tallies, own.tables, floats(outputs.scan),
                   outputs.scan.strides()[0]});
    }
    if (outputs.voxels) {
      const float place_size = chosen.voxel_size / (1 << kPlaceBits);
      thin_to_voxels(beside, {map, place_size, 1 / place_size,
                              static_cast<unsigned>(chosen.min_voxel_points), own.voxels,
                              as_map(outputs.voxels), static_cast<int>(outputs.voxels.shape()[0])});
    }
    if (forks) lane->join(backend);
  });
}

// It spans the bearings of the image's edges, beside its centre.
ScanLayout scan_layout(const RectifiedRig& rig, const DepthOptions& options, int reach) {
  const ImageSize size = size_of_rig(rig);
  const Level level = prior_of(options);
  double lowest = 0;
  double highest = 0;
  for (const auto [x, y] : {std::array{-0.5, rig.cy},
                            {size.width - 0.5, rig.cy},
                            {rig.cx, -0.5},
                            {rig.cx, size.height - 0.5}}) {
    const Point ray{static_cast<float>((x - rig.cx) / rig.fx),
                    static_cast<float>((y - rig.cy) / rig.fy), 1};
    const double bearing =
        std::atan2(dot(level.left, ray), std::max(dot(level.forward, ray), 0.0F));
    lowest = std::min(lowest, bearing);
    highest = std::max(highest, bearing);
  }
  const double step = options.obstacles.bearing_degrees * kRadiansPerDegree;
  const double first = std::ceil(lowest / step);
  const float usual_range = std::min(20.0F, static_cast<float>(focal_baseline(rig) / 3));
  return {static_cast<int>(std::floor(highest / step) - first) + 1,
          static_cast<float>(first * step), static_cast<float>(step),
          std::max(options.min_depth, nearest_depth(rig, reach)),
          std::min(options.obstacles.max_range.value_or(usual_range), options.max_depth)};
}

}  // namespace geometry

void ObstacleOptions::validate() const {
  const auto require = [](const char* name, float value, float lowest, float highest) {
    if (!(value >= lowest && value <= highest))
      fail("obstacles: ", name, " is ", value, "; it must be from ", lowest, " to ", highest);
  };
  require("voxel_size", voxel_size, 0.001F, 100);
  require("max_tilt_degrees", max_tilt_degrees, 1, 89);
  require("bearing_degrees", bearing_degrees, 0.05F, 45);
  require("max_range", max_range.value_or(1), 0.01F, 1e4F);
  require_between("obstacles: min_voxel_points", min_voxel_points, 1, 1 << 20);
  require_between("obstacles: min_scan_points", min_scan_points, 2, 1 << 20);
  if (!(max_height > min_height && std::isfinite(max_height - min_height))) {
    fail("obstacles: min_height is ", min_height, " and max_height is ", max_height,
         "; they must be finite, and rise");
  }
  const auto require_direction = [](const char* name, const auto& numbers) {
    const float norm = length(geometry::Point{numbers[0], numbers[1], numbers[2]});
    if (!(norm > 1e-6F && std::isfinite(norm + numbers.back())))
      fail("obstacles: ", name, " has no direction, or is not finite");
  };
  if (ground_plane) require_direction("ground_plane", *ground_plane);
  if (up) require_direction("up", *up);
}

ScanLayout scan_layout(const RectifiedRig& rig, const DepthOptions& options) {
  options.validate();
  return geometry::scan_layout(rig, options, kMaxImageSide);
}

std::int64_t most_voxels(const RectifiedRig& rig, const DepthOptions& options) {
  options.validate();
  const ImageSize size = geometry::size_of_rig(rig);
  return divide_up<std::int64_t>(std::int64_t{size.width} * size.height,
                                 options.obstacles.min_voxel_points);
}

std::int64_t count_voxels(const ConstView& voxels) {
  require_host("count_voxels: voxels", voxels);
  if (voxels.dtype() != DType::float32 || voxels.rank() != 2 || voxels.shape()[1] != kPackedXyz)
    fail("count_voxels: voxels must be float32 (rows, 3)");
  std::int64_t count = 0;
  while (count < voxels.shape()[0] && !std::isnan(voxels.at<float>(count))) ++count;
  return count;
}

Pose scan_pose(const GroundPlane& ground, const DepthOptions& options) {
  options.validate();
  const geometry::Level level =
      std::isnan(ground[0]) ? geometry::prior_of(options) : geometry::level_for(options, ground);
  Pose pose = Pose::Identity();
  int column = 0;
  for (const geometry::Point axis : {level.forward, level.left, level.up})
    pose.linear().col(column++) << axis.x, axis.y, axis.z;
  return options.transform * pose;
}

void find_obstacles(const Context& context, const RectifiedRig& rig, const DepthInputs& inputs,
                    const ObstacleOutputs& outputs, const DepthOptions& options) {
  const auto& [voxels, ground, height, scan] = outputs;
  geometry::check_inputs("find_obstacles", context, rig, inputs, options,
                         {voxels, ground, height, scan});
  RectifiedRig sized = rig;
  sized.size = image_size(inputs.disparity);
  geometry::check_obstacle_outputs(context, sized, options, outputs);
  matching::check_separate({{"obstacles: voxels", voxels},
                            {"obstacles: ground", ground},
                            {"obstacles: height", height},
                            {"obstacles: scan", scan}},
                           {{"an input", inputs.disparity}, {"an input", inputs.confidence}});
  const Device device = inputs.disparity.device();
  const std::int64_t bytes = geometry::obstacle_bytes(context, sized, options, outputs);
  if (bytes == 0) return;
  // The allocator needs the GPU to be current.
  with_backend(context, device, [&](const auto& /*backend*/) {
    const auto memory = context.allocator().allocate(device, bytes, context.stream());
    geometry::write_obstacles(context, sized, options, inputs, kMaxImageSide, outputs,
                              memory.get());
  });
}

}  // namespace costvol
