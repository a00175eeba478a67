#include "geometry/lens.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace costvol::geometry {
namespace {

// Projects along the optical axis onto a sensor that is turned about x, and then about y.
Eigen::Matrix3d sensor_tilt(double about_x, double about_y) {
  const Eigen::Matrix3d turn = (Eigen::AngleAxisd(-about_y, Eigen::Vector3d::UnitY()) *
                                Eigen::AngleAxisd(-about_x, Eigen::Vector3d::UnitX()))
                                   .toRotationMatrix();
  Eigen::Matrix3d along_axis;
  along_axis << turn(2, 2), 0, -turn(0, 2), 0, turn(2, 2), -turn(1, 2), 0, 0, 1;
  return along_axis * turn;
}

}  // namespace

LensModel::LensModel(const Camera& camera) : lens_(camera.lens) {
  std::ranges::copy(camera.distortion, k_.begin());
  to_pixels_ = camera.matrix * sensor_tilt(k_[12], k_[13]);
  least_forward_ = std::cos(widest_angle());
}

Eigen::Vector2d LensModel::pixel_of(const Eigen::Vector3d& ray) const {
  if (ray.z() < least_forward_ * ray.norm()) return {NAN, NAN};
  return (to_pixels_ * distorted(ray.hnormalized()).homogeneous()).hnormalized();
}

double LensModel::stretch_at(double r2) const {
  return (1 + r2 * (k_[0] + r2 * (k_[1] + r2 * k_[4]))) /
         (1 + r2 * (k_[5] + r2 * (k_[6] + r2 * k_[7])));
}

double LensModel::radius_at(double angle) const {
  if (lens_ == Lens::pinhole)
    return std::tan(angle) * stretch_at(std::tan(angle) * std::tan(angle));
  const double a2 = angle * angle;
  return angle * (1 + a2 * (k_[0] + a2 * (k_[1] + a2 * (k_[2] + a2 * k_[3]))));
}

// Beyond the view that it was fitted to, a model may turn back into the image, which would then
// show a mirrored scene. A brief dip does no such harm; rational models have those.
double LensModel::widest_angle() const {
  constexpr int kSteps = 900;
  constexpr int kLongestDip = 10;
  constexpr double kStep = std::numbers::pi / 2 / kSteps;
  const auto radius = [&](int step) { return radius_at(step * kStep); };
  int rising_until = 0;
  // A pole makes a spike, so each radius is compared with one before the dip could have begun.
  for (int i = 1; i < kSteps && i <= rising_until + kLongestDip; ++i) {
    if (radius(i) > radius(i - 1) && radius(i) > radius(std::max(i - kLongestDip, 0)))
      rising_until = i;
  }
  return rising_until * kStep;
}

Eigen::Vector2d LensModel::distorted(const Eigen::Vector2d& ideal) const {
  const double r2 = ideal.squaredNorm();
  if (lens_ == Lens::fisheye) {
    const double radius = std::sqrt(r2);
    return r2 > 0 ? ideal * (radius_at(std::atan(radius)) / radius) : ideal;
  }
  const double x = ideal.x();
  const double y = ideal.y();
  const Eigen::Vector2d tangential(2 * k_[2] * x * y + k_[3] * (r2 + 2 * x * x),
                                   k_[2] * (r2 + 2 * y * y) + 2 * k_[3] * x * y);
  const Eigen::Vector2d thin_prism(r2 * (k_[8] + r2 * k_[9]), r2 * (k_[10] + r2 * k_[11]));
  return ideal * stretch_at(r2) + tangential + thin_prism;
}

}  // namespace costvol::geometry
