// Chooses a rig's rectified cameras, and makes its maps.
#include <Eigen/Geometry>
#include <cmath>

#include "costvol/field.h"
#include "costvol/opencv_rectification.h"
#include "geometry/lens.h"
#include "geometry/rig_checks.h"

namespace costvol::geometry {
namespace {

// Each camera turns half way to the other, and then both as little as brings the baseline onto x.
std::array<Eigen::Matrix3d, 2> aligning_rotations(const RawRig& raw) {
  const Eigen::AngleAxisd whole(raw.rotation);
  const Eigen::Matrix3d half =
      Eigen::AngleAxisd(whole.angle() / 2, whole.axis()).toRotationMatrix();
  const Eigen::Vector3d baseline = -half.transpose() * raw.translation;
  const Eigen::Vector3d axis = baseline.cross(Eigen::Vector3d::UnitX());
  const Eigen::Matrix3d onto_x =
      Eigen::AngleAxisd(std::atan2(axis.norm(), baseline.x()), axis.normalized())
          .toRotationMatrix();
  return {onto_x * half, onto_x * half.transpose()};
}

// OpenCV's own choice of focal length depends on the image's corners, where a lens model is least
// reliable and a fisheye may see more than a plane can hold.
RectifiedRig choose_rectified(const RawRig& raw, ImageSize images) {
  const auto [left_rotation, right_rotation] = aligning_rotations(raw);
  RectifiedRig rig{.baseline = raw.translation.norm(),
                   .size = images,
                   .left_rotation = left_rotation,
                   .right_rotation = right_rotation};
  rig.fx = rig.fy = (raw.left.matrix.trace() + raw.right.matrix.trace() - 2) / 4;

  // Each raw camera's axis stays where it was in the image, as nearly as one centre allows.
  const auto centre_for = [&](const Camera& camera,
                              const Eigen::Matrix3d& rotation) -> Eigen::Vector2d {
    return camera.matrix.col(2).head<2>() - rig.fx * rotation.col(2).hnormalized();
  };
  const Eigen::Vector2d centre =
      (centre_for(raw.left, rig.left_rotation) + centre_for(raw.right, rig.right_rotation)) / 2;
  rig.cx = centre.x();
  rig.cy = centre.y();
  return rig;
}

// Scales the view about the image's middle.
RectifiedRig reframed(RectifiedRig rig, ImageSize size, double zoom) {
  const double scale = zoom * size.width / rig.size->width;
  rig.cx = (rig.cx - (rig.size->width - 1) / 2.0) * scale + (size.width - 1) / 2.0;
  rig.cy = (rig.cy - (rig.size->height - 1) / 2.0) * scale + (size.height - 1) / 2.0;
  rig.fx *= scale;
  rig.fy *= scale;
  rig.doffs *= scale;
  rig.size = size;
  return rig;
}

Eigen::Matrix3d camera_matrix(const RectifiedRig& rig, double cx) {
  Eigen::Matrix3d matrix;
  matrix << rig.fx, 0, cx, 0, rig.fy, rig.cy, 0, 0, 1;
  return matrix;
}

Rectification with_maps(const RawRig& raw, const RectifiedRig& rig, ImageSize images) {
  rig.validate();
  const auto make_map = [&](const Camera& camera, const Eigen::Matrix3d& rotation, double cx) {
    const LensModel lens(camera);
    const Eigen::Matrix3d to_ray = (camera_matrix(rig, cx) * rotation).inverse();
    Array map(DType::float32, {rig.size->height, rig.size->width, 2});
    for_pixels(map, [&](std::int64_t x, std::int64_t y) {
      const Eigen::Vector2d place = lens.pixel_of(
          to_ray * Eigen::Vector3d(static_cast<double>(x), static_cast<double>(y), 1));
      set_value(map, x, y, {place.x(), place.y()});
    });
    return map;
  };
  return {rig, images, make_map(raw.left, rig.left_rotation, rig.cx),
          make_map(raw.right, rig.right_rotation, rig.cx + rig.doffs)};
}

Rectification rectification_of(const StereoRig& rig, ImageSize images,
                               std::optional<ImageSize> size, double zoom) {
  check_size("rectification_for: images", images);
  if (size) check_size("rectification_for: size", *size);
  if (!(zoom >= 0.01 && zoom <= 100)) {
    fail("rectification_for: zoom is ", zoom, "; it must be from 0.01 to 100");
  }
  const auto framed = [&](const RectifiedRig& whole) {
    return size || zoom != 1 ? reframed(whole, size.value_or(*whole.size), zoom) : whole;
  };
  if (!rig.needs_rectifying(images)) {
    Rectification given = rig.as_rectified(images);
    if (size.value_or(images) == images && zoom == 1) return given;
    // The rectified cameras stand in for raw ones.
    RectifiedRig unturned = framed(given.rig);
    unturned.left_rotation = unturned.right_rotation = Eigen::Matrix3d::Identity();
    const RectifiedRig& old = given.rig;
    Rectification result = with_maps(
        {{camera_matrix(old, old.cx)}, {camera_matrix(old, old.cx + old.doffs)}}, unturned, images);
    result.rig = framed(old);
    return result;
  }

  const RawRig& raw = *rig.raw;
  raw.validate();
  if (rig.rectified && rig.rectified->size && raw.left.size && raw.left.size != images &&
      raw.left.size != rig.rectified->size) {
    fail("the calibration is for raw images of ", to_string(*raw.left.size),
         " and rectified ones of ", to_string(*rig.rectified->size), ", and these are ",
         to_string(images));
  }
  check_calibrated_size(raw.left.size, images);
  check_calibrated_size(raw.right.size, images);
  RectifiedRig chosen = rig.rectified ? *rig.rectified : choose_rectified(raw, images);
  if (!chosen.size) chosen.size = images;
  return with_maps(raw, framed(chosen), images);
}

}  // namespace
}  // namespace costvol::geometry

costvol::Rectification costvol::opencv::rectification_for(const StereoRig& rig, ImageSize images,
                                                          const RectifyOptions& options) {
  return geometry::rectification_of(rig, images, options.size, options.zoom);
}
