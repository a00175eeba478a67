// KITTI's 16-bit PNGs: one channel for disparity, and three for flow.
#pragma once

#include "costvol/array.h"

namespace costvol::io {

struct KittiPixels {
  Array png;
  std::int64_t misfits = 0;  ///< Values out of range, which became no value.
};

/// Takes a disparity map or a flow field.
KittiPixels to_kitti(const ConstView& field);
/// Gives either. Throws FileError for any other kind of image.
Array from_kitti(const ConstView& png);

}  // namespace costvol::io
