#include "io/calibration/parts.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "geometry/rig_checks.h"

namespace costvol::calibration {
namespace {

ImageSize to_size(const std::string& name, double width, double height) {
  if (width != std::round(width) || height != std::round(height))
    fail(name, " is not in whole pixels");
  const auto side = [](double value) { return static_cast<int>(std::clamp(value, -1e9, 1e9)); };
  const ImageSize size{side(width), side(height)};
  geometry::check_size(name, size);
  return size;
}

}  // namespace

Matrix3d read_camera_matrix(const Entries& entries, const std::string& key) {
  Matrix3d matrix = read_matrix<3, 3>(entries, key);
  geometry::check_camera_matrix(key, matrix);
  return matrix;
}

Matrix3d read_rotation(const Entries& entries, const std::string& key) {
  if (entries.numbers(key).size() == 3) {
    const Vector3d turn = read_matrix<3, 1>(entries, key);
    return Eigen::AngleAxisd(turn.norm(), turn.normalized()).toRotationMatrix();
  }
  Matrix3d rotation = read_matrix<3, 3>(entries, key);
  geometry::check_rotation(key, rotation);
  return rotation;
}

Camera read_camera(const Entries& entries, const std::string& matrix_key,
                   const std::string& distortion_key, Lens lens) {
  Camera camera{read_camera_matrix(entries, matrix_key), entries.numbers(distortion_key), lens};
  geometry::check_distortion(distortion_key, lens, camera.distortion);
  return camera;
}

std::optional<ImageSize> read_size(const Entries& entries, const std::string& key) {
  if (!entries.has(key)) return std::nullopt;
  const std::vector<double> sides = entries.numbers(key, 2);
  return to_size(key, sides[0], sides[1]);
}

std::optional<ImageSize> read_size(const Entries& entries, const std::string& width,
                                   const std::string& height) {
  if (!entries.has(width) && !entries.has(height)) return std::nullopt;
  return to_size(width + " by " + height, entries.number(width), entries.number(height));
}

RectifiedRig from_projections(const std::string& left_key, const Projection& left,
                              const std::string& right_key, const Projection& right) {
  geometry::check_camera_matrix(left_key, left.leftCols<3>());
  geometry::check_camera_matrix(right_key, right.leftCols<3>());
  const double fx = left(0, 0);
  const double fy = left(1, 1);
  const Vector3d place((left(0, 3) - right(0, 3)) / fx, (left(1, 3) - right(1, 3)) / fy, 0);
  geometry::check_baseline(right_key, place);
  constexpr double kRounding = 0.05;
  if (std::abs(right(0, 0) - fx) + std::abs(right(1, 1) - fy) + std::abs(right(1, 2) - left(1, 2)) >
      kRounding) {
    fail(left_key, " and ", right_key,
         " differ in focal length or cy, so they are no rectified pair");
  }
  return {fx, fy, left(0, 2), left(1, 2), place.x(), right(0, 2) - left(0, 2)};
}

RectifiedRig read_projections(const Entries& entries, const std::string& left,
                              const std::string& right) {
  const Projection left_projection = read_matrix<3, 4>(entries, left);
  return from_projections(left, left_projection, right, read_matrix<3, 4>(entries, right));
}

RawRig posed(const std::string& key, Camera left, Camera right, const Matrix3d& rotation,
             const Vector3d& translation) {
  geometry::check_baseline(key, -rotation.transpose() * translation);
  return {std::move(left), std::move(right), rotation, translation};
}

RawRig posed_by(const RectifiedRig& rig, Camera left, Camera right) {
  const Matrix3d back = rig.right_rotation.transpose();
  return {std::move(left), std::move(right), back * rig.left_rotation,
          back * Vector3d(-rig.baseline, 0, 0)};
}

}  // namespace costvol::calibration
