// What `find_obstacles` and the depth pipeline share.
#pragma once

#include "costvol/depth.h"
#include "matching/side_lane.h"

namespace costvol::geometry {

/// Here and below, `rig` has its size.
void check_obstacle_outputs(const Context& context, const RectifiedRig& rig,
                            const DepthOptions& options, const ObstacleOutputs& outputs);

/// The working memory that these outputs need.
std::int64_t obstacle_bytes(const Context& context, const RectifiedRig& rig,
                            const DepthOptions& options, const ObstacleOutputs& outputs);

/// All views have been checked. An infinite disparity stands for more than `reach`. With a
/// `lane`, the voxels are found beside the rest.
void write_obstacles(const Context& context, const RectifiedRig& rig, const DepthOptions& options,
                     const DepthInputs& inputs, int reach, const ObstacleOutputs& outputs,
                     void* memory, const matching::SideLane* lane = nullptr);

/// The scan of a matcher with this reach.
ScanLayout scan_layout(const RectifiedRig& rig, const DepthOptions& options, int reach);

/// The depth of a disparity of 1.
inline double focal_baseline(const RectifiedRig& rig) {
  return (rig.mounting == Mounting::right ? rig.fx : rig.fy) * rig.baseline;
}

}  // namespace costvol::geometry
