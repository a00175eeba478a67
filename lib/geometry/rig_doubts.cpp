#include "geometry/rig_doubts.h"

#include <cmath>

#include "core/message.h"

namespace costvol::geometry {

std::vector<std::string> doubts_about(const StereoRig& rig, ImageSize images,
                                      const char* lens_option, const char* size_option) {
  std::vector<std::string> doubts;
  if (rig.lens_is_a_guess && rig.raw) {
    doubts.push_back(concat("the calibration's four coefficients were taken as a pinhole's; ",
                            lens_option, " settles it"));
  }
  if (rig.raw ? rig.raw->left.size.has_value() : !rig.rectified || rig.rectified->size)
    return doubts;

  // With no size in the file, a centre far from the middle is the only sign of another resolution.
  const double cx = rig.raw ? rig.raw->left.matrix(0, 2) : rig.rectified->cx;
  const double cy = rig.raw ? rig.raw->left.matrix(1, 2) : rig.rectified->cy;
  if (std::abs(cx / images.width - 0.5) >= 0.08 || std::abs(cy / images.height - 0.5) >= 0.08) {
    doubts.push_back(concat("the calibration states no size, and its centre suggests about ",
                            std::lround(2 * cx), "x", std::lround(2 * cy), ", but the images are ",
                            to_string(images), "; ", size_option, " settles it"));
  }
  return doubts;
}

}  // namespace costvol::geometry
