#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "costvol/matching.h"
#include "geometry/rig_checks.h"

namespace costvol {
namespace geometry {

void check_camera_matrix(const std::string& name, const Eigen::Matrix3d& matrix) {
  if (!(matrix.allFinite() && matrix(0, 0) > 0 && matrix(1, 1) > 0 && matrix(1, 0) == 0 &&
        matrix.row(2).isApprox(Eigen::RowVector3d::UnitZ(), 1e-9))) {
    fail(name,
         " is no camera matrix; its rows must be fx 0 cx, 0 fy cy and 0 0 1, with fx and fy above "
         "0");
  }
}

void check_distortion(const std::string& name, Lens lens, const std::vector<double>& distortion) {
  const std::size_t count = distortion.size();
  const bool is_fisheye = lens == Lens::fisheye;
  if (count != 0 && count != 4 &&
      (is_fisheye || (count != 5 && count != 8 && count != 12 && count != 14))) {
    fail(name, " has ", count, " coefficients; a ",
         is_fisheye ? "fisheye has 4" : "pinhole has 4, 5, 8, 12 or 14");
  }
  if (!std::ranges::all_of(distortion, [](double value) { return std::isfinite(value); })) {
    fail(name, " is not finite");
  }
}

void check_rotation(const std::string& name, const Eigen::Matrix3d& rotation) {
  // Files are often rounded to four digits.
  constexpr double kTolerance = 2e-3;
  if (!(rotation * rotation.transpose()).isIdentity(kTolerance) || !(rotation.determinant() > 0)) {
    fail(name, " is no rotation matrix");
  }
}

void check_baseline(const std::string& name, const Eigen::Vector3d& place) {
  if (!place.allFinite()) fail(name, " is not finite");
  if (place.norm() < 1e-9) fail(name, " gives a baseline of zero");
  const Eigen::Vector3d size = place.cwiseAbs();
  if (size.y() > size.x()) {
    fail(name,
         " has the cameras stacked vertically; they must be side by side, so turn the images and "
         "calibrate again");
  }
  if (size.z() > size.x())
    fail(name, " has one camera behind the other; they must be side by side");
  if (place.x() < 0) fail(name, " has the right camera on the left; the cameras are swapped");
}

void check_size(const std::string& name, ImageSize size) {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kMaxImageSide) {
    fail(name, " is ", to_string(size), "; each side must be from 1 to ", kMaxImageSide);
  }
}

void check_calibrated_size(const std::optional<ImageSize>& calibrated, ImageSize images) {
  if (calibrated && *calibrated != images) {
    fail("the calibration is for images of ", to_string(*calibrated), ", and these are ",
         to_string(images));
  }
}

}  // namespace geometry

namespace {

bool changes_nothing(const Camera& camera, const Eigen::Matrix3d& rotation, const RectifiedRig& rig,
                     double cx) {
  Eigen::Matrix3d ideal;
  ideal << rig.fx, 0, cx, 0, rig.fy, rig.cy, 0, 0, 1;
  return camera.lens == Lens::pinhole && camera.matrix.isApprox(ideal, 1e-9) &&
         rotation.isIdentity(1e-9) &&
         std::ranges::all_of(camera.distortion, [](double value) { return value == 0; });
}

}  // namespace

void RawRig::validate() const {
  for (const auto& [name, camera] :
       {std::pair{std::string("rig: left"), &left}, {"rig: right", &right}}) {
    geometry::check_camera_matrix(name + ".matrix", camera->matrix);
    geometry::check_distortion(name + ".distortion", camera->lens, camera->distortion);
    if (camera->size) geometry::check_size(name + ".size", *camera->size);
  }
  geometry::check_rotation("rig: rotation", rotation);
  geometry::check_baseline("rig: translation", -rotation.transpose() * translation);
}

void RectifiedRig::validate() const {
  // The kernels work in floats.
  constexpr double kLargest = 1e12;
  if (baseline == 0) fail("rig: the baseline is zero");
  for (const auto& [name, value] : {std::pair{"fx", fx}, {"fy", fy}, {"baseline", baseline}}) {
    if (!(value > 1 / kLargest && value < kLargest))
      fail("rig: ", name, " is ", value, "; it must be positive and finite");
  }
  for (const auto& [name, value] : {std::pair{"cx", cx}, {"cy", cy}, {"doffs", doffs}}) {
    if (!(std::abs(value) < kLargest)) fail("rig: ", name, " is ", value, "; it must be finite");
  }
  if (size) geometry::check_size("rig: size", *size);
}

bool StereoRig::needs_rectifying(ImageSize images) const {
  if (!raw || !rectified) return raw.has_value();
  if (rectified->size == images && raw->left.size && raw->left.size != images) return false;
  return !changes_nothing(raw->left, rectified->left_rotation, *rectified, rectified->cx) ||
         !changes_nothing(raw->right, rectified->right_rotation, *rectified,
                          rectified->cx + rectified->doffs);
}

std::vector<Error> StereoRig::doubts(ImageSize images) const {
  std::vector<Error> found;
  if (lens_is_a_guess && raw)
    found.emplace_back("the calibration's four coefficients were taken as a pinhole's", "lens");
  if (raw ? raw->left.size.has_value() : !rectified || rectified->size) return found;

  // With no size in the file, a centre far from the middle is the only sign of another resolution.
  const double cx = raw ? raw->left.matrix(0, 2) : rectified->cx;
  const double cy = raw ? raw->left.matrix(1, 2) : rectified->cy;
  if (std::abs(cx / images.width - 0.5) >= 0.08 || std::abs(cy / images.height - 0.5) >= 0.08) {
    found.emplace_back(concat("the calibration states no size, and its centre suggests about ",
                              std::lround(2 * cx), "x", std::lround(2 * cy),
                              ", but the images are ", to_string(images)),
                       "size");
  }
  return found;
}

Rectification StereoRig::as_rectified(ImageSize images) const {
  if (!rectified) {
    fail(
        "the calibration has no rectified cameras; beside raw ones, OpenCV's need R1, R2, P1 and "
        "P2");
  }
  geometry::check_calibrated_size(rectified->size, images);
  Rectification result{*rectified, images};
  result.rig.size = images;
  result.rig.validate();
  return result;
}

}  // namespace costvol
