// What `reproject` and the depth pipeline share.
#pragma once

#include "costvol/depth.h"
#include "kernels/geometry/reproject.h"

namespace costvol::geometry {

/// Either may be absent.
void check_depth_and_cloud(const Context& context, ImageSize size, const View& depth,
                           const View& cloud);

inline bool has_colour(const ConstView& cloud) { return cloud && cloud.shape()[2] == kPointXyzRgb; }

/// All views have been checked. `white` stands for that of the inputs.
ReprojectArgs reproject_args(const RectifiedRig& rig, const DepthOptions& options,
                             const DepthInputs& upright, WhiteLevel white,
                             const View& upright_depth, const View& upright_cloud);

}  // namespace costvol::geometry
