// What a Rectifier holds, which the depth pipeline reads too.
#pragma once

#include "costvol/depth.h"
#include "kernels/geometry/remap.h"

namespace costvol {

struct Rectifier::State {
  Context context;
  ImageSize raw_size;
  RectifiedRig rig;   ///< With its size. The tables are turned by its `along_rows`.
  Array memory = {};  ///< Of both tables. There is none if the images are rectified already.
  geometry::RemapTable left = {};
  geometry::RemapTable right = {};
  const std::int32_t* unseen_rows = nullptr;  ///< As in ReprojectArgs.
};

}  // namespace costvol
