// Where a camera sees a ray, by OpenCV's lens models.
#pragma once

#include <array>

#include "costvol/rig.h"

namespace costvol::geometry {

class LensModel {
 public:
  /// The camera has been checked.
  explicit LensModel(const Camera& camera);

  /// NaN for a ray that is farther off the axis than the model reaches.
  Eigen::Vector2d pixel_of(const Eigen::Vector3d& ray) const;

 private:
  /// How far from the centre a ray lands that is `angle` off the axis, by the radial terms alone.
  double radius_at(double angle) const;
  /// A pinhole's radial terms, for a squared distance from the centre.
  double stretch_at(double r2) const;
  double widest_angle() const;
  Eigen::Vector2d distorted(const Eigen::Vector2d& ideal) const;

  Lens lens_;
  std::array<double, 14> k_{};
  Eigen::Matrix3d to_pixels_;  ///< The sensor's tilt, and then the camera matrix.
  double least_forward_;
};

}  // namespace costvol::geometry
