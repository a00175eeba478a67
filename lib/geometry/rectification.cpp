// Chooses a rig's rectified cameras, and makes its maps.
#include <Eigen/Geometry>
#include <cmath>

#include "costvol/field.h"
#include "costvol/opencv_rectification.h"
#include "geometry/lens.h"
#include "geometry/rig_checks.h"

namespace costvol::geometry {
namespace {

// Each camera turns half way to the other, and then both as little as brings the baseline
// onto an axis.
std::array<Eigen::Matrix3d, 2> aligning_rotations(const RawRig& raw,
                                                  const Eigen::Vector3d& direction) {
  const Eigen::AngleAxisd whole(raw.rotation);
  const Eigen::Matrix3d half =
      Eigen::AngleAxisd(whole.angle() / 2, whole.axis()).toRotationMatrix();
  const Eigen::Vector3d baseline = -half.transpose() * raw.translation;
  const Eigen::Vector3d axis = baseline.cross(direction);
  const Eigen::Matrix3d onto_axis =
      Eigen::AngleAxisd(std::atan2(axis.norm(), baseline.dot(direction)), axis.normalized())
          .toRotationMatrix();
  return {onto_axis * half, onto_axis * half.transpose()};
}

// OpenCV's own choice of focal length depends on the image's corners, where a lens model is least
// reliable and a fisheye may see more than a plane can hold.
RectifiedRig choose_rectified(const RawRig& raw, ImageSize images) {
  const Mounting mounting = mounting_of(-raw.rotation.transpose() * raw.translation);
  const auto [left_rotation, right_rotation] = aligning_rotations(raw, direction_of(mounting));
  RectifiedRig rig{.baseline = raw.translation.norm(),
                   .size = images,
                   .left_rotation = left_rotation,
                   .right_rotation = right_rotation,
                   .mounting = mounting};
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

// OpenCV fits its rectified view to the image's corners, and loses the scene where a lens model
// goes wild there.
bool shows_the_scene(const RectifiedRig& rig, const Camera& raw, ImageSize images) {
  const Eigen::Vector2d axis =
      (ideal_cameras(rig)[0].matrix * rig.left_rotation.col(2)).hnormalized();
  const auto [width, height] = *rig.size;
  const double zoom = rig.fx / width / (raw.matrix(0, 0) / images.width);
  // A crop may put a raw camera's axis outside its image too.
  const bool is_lost = axis.x() < 0 || axis.y() < 0 || axis.x() > width || axis.y() > height;
  const Eigen::Vector2d raw_axis = raw.matrix.col(2).head<2>();
  const bool was_inside =
      raw_axis.minCoeff() >= 0 && raw_axis.x() <= images.width && raw_axis.y() <= images.height;
  return !(is_lost && was_inside) && zoom > 0.1 && zoom < 10;
}

Rectification with_maps(const RawRig& raw, const RectifiedRig& rig, ImageSize images) {
  rig.validate();
  const auto make_map = [&](const Camera& camera, const Eigen::Matrix3d& rotation,
                            const Camera& ideal) {
    const LensModel lens(camera);
    const Eigen::Matrix3d to_ray = (ideal.matrix * rotation).inverse();
    Array map(DType::float32, {rig.size->height, rig.size->width, 2});
    for_pixels(map, [&](std::int64_t x, std::int64_t y) {
      const Eigen::Vector2d place = lens.pixel_of(
          to_ray * Eigen::Vector3d(static_cast<double>(x), static_cast<double>(y), 1));
      set_value(map, x, y, {place.x(), place.y()});
    });
    return map;
  };
  const auto [left, right] = ideal_cameras(rig);
  return {rig, images, make_map(raw.left, rig.left_rotation, left),
          make_map(raw.right, rig.right_rotation, right)};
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
  if (rig.lacks_raw_cameras) {
    fail_naming("rectified",
                "the calibration is of cameras that need rectifying, but lacks their intrinsics; "
                "give that file too, or say that the images are rectified already");
  }
  if (!rig.needs_rectifying(images)) {
    Rectification given = rig.as_rectified(images);
    if (size.value_or(images) == images && zoom == 1) return given;
    // The rectified cameras stand in for raw ones.
    RectifiedRig unturned = framed(given.rig);
    unturned.left_rotation = unturned.right_rotation = Eigen::Matrix3d::Identity();
    const auto [left, right] = ideal_cameras(given.rig);
    Rectification result = with_maps({left, right}, unturned, images);
    result.rig = framed(given.rig);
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
  check_suits_images(raw.left, images);
  check_suits_images(raw.right, images);
  if (rig.lens_is_a_guess) {
    fail_naming("lens",
                "the calibration names no lens, and its four coefficients may be a pinhole's or a "
                "fisheye's");
  }
  RectifiedRig chosen = rig.rectified.value_or(RectifiedRig());
  if (!chosen.size) chosen.size = images;
  if (!rig.rectified || !shows_the_scene(chosen, raw.left, images))
    chosen = choose_rectified(raw, images);
  return with_maps(raw, framed(chosen), images);
}

}  // namespace
}  // namespace costvol::geometry

costvol::Rectification costvol::opencv::rectification_for(const StereoRig& rig, ImageSize images,
                                                          const RectifyOptions& options) {
  return geometry::rectification_of(rig, images, options.size, options.zoom);
}
