#include "io/calibration/parts.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "geometry/rig_checks.h"

namespace costvol::calibration {

Matrix3d read_camera_matrix(const Entries& entries, const std::string& key) {
  Matrix3d matrix = read_matrix<3, 3>(entries, key);
  if (matrix.row(2).isZero()) matrix(2, 2) = 1;  // As KITTI-360 has it.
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

Eigen::Isometry3d read_pose(const Entries& entries, const std::string& key) {
  Eigen::Isometry3d pose = Eigen::Isometry3d::Identity();
  if (entries.has_numbers(key, 12)) {
    pose.affine() = read_matrix<3, 4>(entries, key);
  } else {
    pose.matrix() = read_matrix<4, 4>(entries, key);
  }
  geometry::check_rotation(key + "'s upper left", pose.linear());
  // A transposed matrix would lose its translation unnoticed.
  if (!pose.matrix().row(3).isApprox(Eigen::RowVector4d::UnitW(), 1e-6))
    fail(key, " must have the last row 0 0 0 1");
  return pose;
}

Camera read_named_camera(const Entries& entries, const std::string& prefix,
                         const std::array<const char*, 4>& pinhole,
                         const std::vector<std::string>& coefficients, Lens lens) {
  const auto number = [&](int index) { return entries.number(prefix + pinhole.at(index)); };
  Camera camera{.lens = lens};
  // Read first, as Eigen asserts if an error leaves its list of values unfinished.
  const auto [fx, fy, cx, cy] = std::array{number(0), number(1), number(2), number(3)};
  camera.matrix << fx, 0, cx, 0, fy, cy, 0, 0, 1;
  geometry::check_camera_matrix(prefix + pinhole[0], camera.matrix);
  for (const std::string& key : coefficients)
    camera.distortion.push_back(entries.number_or(key, 0));
  return camera;
}

void fail_for_lens(const std::string& key, const std::string& model, const char* known) {
  fail(key, " is ", excerpt(model), ", a lens model that costvol lacks; it knows ", known);
}

bool may_be_fisheye(const RawRig& rig) {
  const auto is_open = [](const Camera& camera) { return camera.distortion.size() == 4; };
  const auto is_ideal = [](const Camera& camera) {
    return camera.distortion == std::vector<double>(4);
  };
  return is_open(rig.left) && is_open(rig.right) && !(is_ideal(rig.left) && is_ideal(rig.right));
}

ImageSize to_size(const std::string& name, double width, double height) {
  if (width != std::round(width) || height != std::round(height))
    fail(name, " is not in whole pixels");
  const auto side = [](double value) { return static_cast<int>(std::clamp(value, -1e9, 1e9)); };
  const ImageSize size{side(width), side(height)};
  geometry::check_size(name, size);
  return size;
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
  const Mounting mounting = geometry::mounting_of(place);
  const Vector3d direction = geometry::direction_of(mounting);
  const Vector3d shift = right.col(2) - left.col(2);
  const double doffs = shift.dot(direction);
  constexpr double kRounding = 0.05;
  if (std::abs(right(0, 0) - fx) + std::abs(right(1, 1) - fy) + (shift - doffs * direction).norm() >
      kRounding) {
    fail(left_key, " and ", right_key, " differ in focal length or ",
         mounting == Mounting::right ? "cy" : "cx", ", so they are no rectified pair");
  }
  return {.fx = fx,
          .fy = fy,
          .cx = left(0, 2),
          .cy = left(1, 2),
          .baseline = place.dot(direction),
          .doffs = doffs,
          .mounting = mounting};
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

RawRig posed_in_common(const std::string& key, Camera left, const Eigen::Isometry3d& left_pose,
                       Camera right, const Eigen::Isometry3d& right_pose) {
  const Eigen::Isometry3d pose = right_pose.inverse() * left_pose;
  return posed(key, std::move(left), std::move(right), pose.linear(), pose.translation());
}

std::pair<int, int> choose_cameras(const RigOptions& options, bool has_third) {
  if (has_third && !options.cameras) fail_naming("cameras", "it has more than two cameras");
  return options.cameras.value_or(std::pair{0, 1});
}

RawRig posed_by(const RectifiedRig& rig, Camera left, Camera right) {
  const Matrix3d back = rig.right_rotation.transpose();
  return {std::move(left), std::move(right), back * rig.left_rotation,
          -rig.baseline * back * geometry::direction_of(rig.mounting)};
}

}  // namespace costvol::calibration
