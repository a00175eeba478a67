// Rectification maps, by OpenCV's lens models. They are part of costvol::costvol, and need no
// OpenCV.
#pragma once

#include "costvol/rig.h"

#pragma GCC visibility push(default)
namespace costvol::opencv {

struct RectifyOptions {
  /// Of the rectified images. A smaller size with the same aspect shows the same view more
  /// coarsely.
  std::optional<ImageSize> size = std::nullopt;
  /// Below 1 the view is wider, which a fisheye needs to keep more than its middle.
  double zoom = 1;
};

/// For a rig's `images`, with maps unless they are rectified already and the options change
/// nothing. A file's own rectification is kept. Otherwise the rectified cameras have the raw ones'
/// focal length, and look the same way as far as they can. Throws if the calibration is for
/// another size, or leaves the lens open.
///
/// It takes the images to be raw if the rig has raw cameras. `fit_rig` looks at them.
Rectification rectification_for(const StereoRig& rig, ImageSize images,
                                const RectifyOptions& options = {});

}  // namespace costvol::opencv
#pragma GCC visibility pop
