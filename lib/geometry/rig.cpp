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
  if (size.z() > std::max(size.x(), size.y())) {
    fail(name, " has one camera behind the other; they must be side by side, or stacked");
  }
  if (mounting_of(place) == Mounting::right && place.x() < 0) {
    fail(name, " has the right camera on the left; the cameras are swapped");
  }
}

Mounting mounting_of(const Eigen::Vector3d& place) {
  if (std::abs(place.y()) <= std::abs(place.x())) return Mounting::right;
  return place.y() > 0 ? Mounting::below : Mounting::above;
}

Eigen::Vector3d direction_of(Mounting mounting) {
  switch (mounting) {
    case Mounting::right:
      return {1, 0, 0};
    case Mounting::below:
      return {0, 1, 0};
    case Mounting::above:
      return {0, -1, 0};
  }
  fail("rig: mounting is ", static_cast<int>(mounting), "; it must be right, below or above");
}

std::array<Camera, 2> ideal_cameras(const RectifiedRig& rig) {
  Camera left{.size = rig.size};
  left.matrix << rig.fx, 0, rig.cx, 0, rig.fy, rig.cy, 0, 0, 1;
  Camera right = left;
  right.matrix.col(2) += rig.doffs * direction_of(rig.mounting);
  return {left, right};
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

void check_suits_images(const Camera& camera, ImageSize images) {
  check_calibrated_size(camera.size, images);
  // With no size in the file, a centre far from the middle is the only sign of another resolution.
  constexpr double kMostOffCentre = 0.08;
  const double cx = camera.matrix(0, 2);
  const double cy = camera.matrix(1, 2);
  if (!camera.size && std::max(std::abs(cx / images.width - 0.5),
                               std::abs(cy / images.height - 0.5)) >= kMostOffCentre) {
    fail_naming("size", "the calibration states no size, and its centre suggests about ",
                std::lround(2 * cx), "x", std::lround(2 * cy), ", but the images are ",
                to_string(images));
  }
}

}  // namespace geometry

namespace {

bool changes_nothing(const Camera& camera, const Eigen::Matrix3d& rotation, const Camera& ideal) {
  return camera.lens == Lens::pinhole && camera.matrix.isApprox(ideal.matrix, 1e-9) &&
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
  geometry::direction_of(mounting);
}

bool StereoRig::needs_rectifying(ImageSize images) const {
  if (!raw || !rectified) return raw.has_value();
  if (rectified->size == images && raw->left.size && raw->left.size != images) return false;
  const auto [left, right] = geometry::ideal_cameras(*rectified);
  return !changes_nothing(raw->left, rectified->left_rotation, left) ||
         !changes_nothing(raw->right, rectified->right_rotation, right);
}

Rectification StereoRig::as_rectified(ImageSize images) const {
  if (!rectified) {
    fail(
        "the calibration has no rectified cameras; beside raw ones, OpenCV's need R1, R2, P1 and "
        "P2");
  }
  geometry::check_calibrated_size(rectified->size, images);
  // A rectified centre may lie anywhere, so a raw camera is the better witness.
  if (!rectified->size)
    geometry::check_suits_images(raw ? raw->left : geometry::ideal_cameras(*rectified)[0], images);
  Rectification result{*rectified, images};
  result.rig.size = images;
  result.rig.validate();
  return result;
}

ConstView RectifiedRig::along_rows(const ConstView& image) const {
  if (!image || mounting == Mounting::right) return image;
  if (image.rank() < 2 || image.shape()[0] < 1)
    fail("along_rows: image has shape ", to_string(image.shape()),
         "; it must have rows and columns");
  Dims shape = image.shape();
  Dims strides = image.strides();
  std::swap(shape[0], shape[1]);
  std::swap(strides[0], strides[1]);
  if (mounting == Mounting::below)
    return {image.data(), image.dtype(), shape, strides, image.device()};
  strides[1] = -strides[1];
  return {image.slice(0, shape[1] - 1, shape[1]).data(), image.dtype(), shape, strides,
          image.device()};
}

View RectifiedRig::along_rows(const View& image) const {
  if (!image) return image;
  const ConstView turned = along_rows(static_cast<const ConstView&>(image));
  return {const_cast<void*>(turned.data()), turned.dtype(), turned.shape(), turned.strides(),
          turned.device()};
}

}  // namespace costvol
