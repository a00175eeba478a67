// Rigs for images that have been resized or cropped since they were calibrated.
#include "costvol/message.h"
#include "geometry/rig_checks.h"

namespace costvol {
namespace {

RectifiedRig with_cameras(RectifiedRig rig, const Camera& left, const Camera& right) {
  rig.fx = left.matrix(0, 0);
  rig.fy = left.matrix(1, 1);
  rig.cx = left.matrix(0, 2);
  rig.cy = left.matrix(1, 2);
  rig.doffs = (right.matrix.col(2) - left.matrix.col(2)).dot(geometry::direction_of(rig.mounting));
  rig.size = left.size;
  return rig;
}

}  // namespace

Camera Camera::scaled(ImageSize new_size) const {
  geometry::check_size("scaled: the size", new_size);
  if (!size) fail_naming("size", "the calibration states no size to scale from");
  const double across = static_cast<double>(new_size.width) / size->width;
  const double down = static_cast<double>(new_size.height) / size->height;
  // The image's edges stay in place, and those lie half a pixel from the centres.
  Eigen::Matrix3d stretch;
  stretch << across, 0, (across - 1) / 2, 0, down, (down - 1) / 2, 0, 0, 1;
  return {stretch * matrix, distortion, lens, new_size};
}

Camera Camera::cropped(int x, int y, ImageSize new_size) const {
  geometry::check_size("cropped: the size", new_size);
  if (x < 0 || y < 0 ||
      (size && (x > size->width - new_size.width || y > size->height - new_size.height))) {
    fail("a crop of ", to_string(new_size), " at ", x, ",", y, " leaves the calibrated image");
  }
  Camera part{matrix, distortion, lens, new_size};
  part.matrix.col(2) -= Eigen::Vector3d(x, y, 0);
  return part;
}

RectifiedRig RectifiedRig::scaled(ImageSize new_size) const {
  const auto [left, right] = geometry::ideal_cameras(*this);
  return with_cameras(*this, left.scaled(new_size), right.scaled(new_size));
}

RectifiedRig RectifiedRig::cropped(int x, int y, ImageSize new_size) const {
  const auto [left, right] = geometry::ideal_cameras(*this);
  return with_cameras(*this, left.cropped(x, y, new_size), right.cropped(x, y, new_size));
}

namespace {

// Rectified images of another size than the raw ones do not follow them, and are chosen anew.
template <class Change>
StereoRig changed(StereoRig rig, const Change& change) {
  if (rig.raw && rig.rectified && rig.rectified->size != rig.raw->left.size) rig.rectified.reset();
  if (rig.rectified) rig.rectified = change(*rig.rectified);
  if (rig.raw) {
    rig.raw->left = change(rig.raw->left);
    rig.raw->right = change(rig.raw->right);
  }
  return rig;
}

}  // namespace

StereoRig StereoRig::scaled(ImageSize new_size) const {
  return changed(*this, [&](const auto& part) { return part.scaled(new_size); });
}

StereoRig StereoRig::cropped(int x, int y, ImageSize new_size) const {
  return changed(*this, [&](const auto& part) { return part.cropped(x, y, new_size); });
}

}  // namespace costvol
