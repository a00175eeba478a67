// What `reproject` and the depth pipeline share.
#pragma once

#include "costvol/depth.h"
#include "kernels/geometry/reproject.h"

namespace costvol::geometry {

/// Either may be absent.
void check_depth_and_cloud(const Context& context, ImageSize size, const View& depth,
                           const View& cloud);

inline bool has_colour(const ConstView& cloud) { return cloud && cloud.shape()[2] == kPointXyzRgb; }

/// For a map of `height` rows, as `along_rows` turns it. The transform turns the points back.
Projection projection_of(RectifiedRig rig, DepthOptions options, std::int64_t height);

/// Checks `inputs`, and that the `outputs` which are there lie on the same device.
void check_inputs(const char* caller, const Context& context, const RectifiedRig& rig,
                  const DepthInputs& inputs, const DepthOptions& options,
                  std::initializer_list<ConstView> outputs);

/// Null for an absent view. The kernels write to an input only if they are given the cameras'
/// places.
FloatMap as_map(const ConstView& view);

/// All views have been checked. `white` stands for that of the inputs.
ReprojectArgs reproject_args(const RectifiedRig& rig, const DepthOptions& options,
                             const DepthInputs& upright, WhiteLevel white,
                             const View& upright_depth, const View& upright_cloud);

}  // namespace costvol::geometry
