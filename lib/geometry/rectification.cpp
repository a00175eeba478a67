#include "geometry/rectification.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <numbers>

#include "core/field.h"
#include "geometry/rig_checks.h"

namespace costvol::geometry {
namespace {

// OpenCV's own choice of focal length depends on the image's corners, where a lens model is least
// reliable and a fisheye may see more than a plane can hold.
RectifiedRig choose_rectified(const LensFormulas& lenses, const RawRig& raw, ImageSize images) {
  const auto [left_rotation, right_rotation] = lenses.rotations(raw);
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

// How far from the image's centre a ray lands that is `angle` off the axis, by the radial terms
// alone.
double distorted_radius(const Camera& camera, double angle) {
  std::array<double, 8> k{};
  std::copy_n(camera.distortion.begin(), std::min(camera.distortion.size(), k.size()), k.begin());
  if (camera.lens == Lens::fisheye) {
    const double a2 = angle * angle;
    return angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
  }
  const double r2 = std::tan(angle) * std::tan(angle);
  return std::tan(angle) * (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) /
         (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
}

// Beyond the view that it was fitted to, a model may turn back into the image, which would then
// show a mirrored scene. A brief dip does no such harm; rational models have those.
double widest_angle(const Camera& camera) {
  constexpr int kSteps = 900;
  constexpr int kLongestDip = 10;
  constexpr double kStep = std::numbers::pi / 2 / kSteps;
  const auto radius = [&](int step) { return distorted_radius(camera, step * kStep); };
  int rising_until = 0;
  // A pole makes a spike, so each radius is compared with one before the dip could have begun.
  for (int i = 1; i < kSteps && i <= rising_until + kLongestDip; ++i) {
    if (radius(i) > radius(i - 1) && radius(i) > radius(std::max(i - kLongestDip, 0)))
      rising_until = i;
  }
  return rising_until * kStep;
}

void clear_beyond_model(const Camera& camera, const Eigen::Matrix3d& pixel_to_ray,
                        const View& map) {
  const double least_forward = std::cos(widest_angle(camera));
  for_pixels(map, [&](std::int64_t x, std::int64_t y) {
    const Eigen::Vector3d ray =
        pixel_to_ray * Eigen::Vector3d(static_cast<double>(x), static_cast<double>(y), 1);
    if (ray.z() < least_forward * ray.norm()) set_value(map, x, y, kNoValue);
  });
}

void add_skew(const Eigen::Matrix3d& matrix, const View& map) {
  if (matrix(0, 1) == 0) return;
  const double slope = matrix(0, 1) / matrix(1, 1);
  for_pixels(map, [&](std::int64_t x, std::int64_t y) {
    map.at<float>(y, x, 0) += static_cast<float>((map.at<float>(y, x, 1) - matrix(1, 2)) * slope);
  });
}

Rectification with_maps(const LensFormulas& lenses, const RawRig& raw, const RectifiedRig& rig,
                        ImageSize images) {
  rig.validate();
  const auto make_map = [&](const Camera& camera, const Eigen::Matrix3d& rotation, double cx) {
    const Eigen::Matrix3d rectified = camera_matrix(rig, cx);
    Array map = lenses.map(camera, rotation, rectified, *rig.size);
    add_skew(camera.matrix, map);
    clear_beyond_model(camera, (rectified * rotation).inverse(), map);
    return map;
  };
  return {rig, images, make_map(raw.left, rig.left_rotation, rig.cx),
          make_map(raw.right, rig.right_rotation, rig.cx + rig.doffs)};
}

}  // namespace

Rectification rectification_for(const LensFormulas& lenses, const StereoRig& rig, ImageSize images,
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
    Rectification result =
        with_maps(lenses, {{camera_matrix(old, old.cx)}, {camera_matrix(old, old.cx + old.doffs)}},
                  unturned, images);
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
  RectifiedRig chosen = rig.rectified ? *rig.rectified : choose_rectified(lenses, raw, images);
  if (!chosen.size) chosen.size = images;
  return with_maps(lenses, raw, framed(chosen), images);
}

ConstView seen_part(const Rectification& rectification, const ConstView& image) {
  if (!rectification.left_map) return image;
  const auto is_seen = [&](int x, int y) {
    const auto is_in_raw = [&](const Array& map) {
      const auto [across, down] = value_at(map, x, y);
      return across >= -0.5 && down >= -0.5 && across < rectification.raw_size.width &&
             down < rectification.raw_size.height;
    };
    return is_in_raw(rectification.left_map) && is_in_raw(rectification.right_map);
  };
  const ImageSize size = image_size(image);
  for (int percent = 0; percent < 45; ++percent) {
    const int left = size.width * percent / 100;
    const int top = size.height * percent / 100;
    bool is_whole = true;
    for (int x = left; x < size.width - left; ++x)
      is_whole = is_whole && is_seen(x, top) && is_seen(x, size.height - 1 - top);
    for (int y = top; y < size.height - top; ++y)
      is_whole = is_whole && is_seen(left, y) && is_seen(size.width - 1 - left, y);
    if (is_whole) return image.slice(0, top, size.height - top).slice(1, left, size.width - left);
  }
  return image;
}

}  // namespace costvol::geometry
