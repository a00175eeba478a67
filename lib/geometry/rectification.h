// Chooses a rig's rectified cameras, and makes its maps.
#pragma once

#include <array>

#include "costvol/rig.h"

namespace costvol::geometry {

/// The part that OpenCV does, be it the C++ library or a Python user's own.
class LensFormulas {
 public:
  virtual ~LensFormulas() = default;

  /// From the left and the right camera's frame to frames whose rows line up.
  virtual std::array<Eigen::Matrix3d, 2> rotations(const RawRig& raw) const = 0;

  /// A map as in Rectification, without the camera's skew and the limits of its model.
  virtual Array map(const Camera& camera, const Eigen::Matrix3d& rotation,
                    const Eigen::Matrix3d& rectified, ImageSize size) const = 0;
};

/// As opencv::rectification_for. It uses `lenses` only if there is something to rectify.
Rectification rectification_for(const LensFormulas& lenses, const StereoRig& rig, ImageSize images,
                                std::optional<ImageSize> size, double zoom);

/// The middle of a rectified image, as far out as both cameras see it. Its dark rim would mislead a
/// coarse match.
ConstView seen_part(const Rectification& rectification, const ConstView& image);

}  // namespace costvol::geometry
