#include "geometry/rig_formats.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "geometry/rig_checks.h"

namespace costvol::geometry {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;
using Projection = decltype(RosCamera::projection);

template <int kRows, int kColumns>
auto read_matrix(const Entries& entries, const std::string& key) {
  const std::vector<double> values = entries.numbers(key, std::size_t{kRows} * kColumns);
  Eigen::Matrix<double, kRows, kColumns> matrix;
  for (int i = 0; i < kRows * kColumns; ++i) matrix(i / kColumns, i % kColumns) = values[i];
  return matrix;
}

Matrix3d read_camera_matrix(const Entries& entries, const std::string& key) {
  Matrix3d matrix = read_matrix<3, 3>(entries, key);
  check_camera_matrix(key, matrix);
  return matrix;
}

// A matrix, or OpenCV's axis times angle.
Matrix3d read_rotation(const Entries& entries, const std::string& key) {
  if (entries.numbers(key).size() == 3) {
    const Vector3d turn = read_matrix<3, 1>(entries, key);
    return Eigen::AngleAxisd(turn.norm(), turn.normalized()).toRotationMatrix();
  }
  Matrix3d rotation = read_matrix<3, 3>(entries, key);
  check_rotation(key, rotation);
  return rotation;
}

Camera read_camera(const Entries& entries, const std::string& matrix_key,
                   const std::string& distortion_key, Lens lens) {
  Camera camera{read_camera_matrix(entries, matrix_key), entries.numbers(distortion_key), lens};
  check_distortion(distortion_key, lens, camera.distortion);
  return camera;
}

ImageSize to_size(const std::string& name, double width, double height) {
  if (width != std::round(width) || height != std::round(height))
    fail(name, " is not in whole pixels");
  const auto side = [](double value) { return static_cast<int>(std::clamp(value, -1e9, 1e9)); };
  const ImageSize size{side(width), side(height)};
  check_size(name, size);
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

// Each projection takes points of one common frame to its rectified image.
RectifiedRig from_projections(const std::string& left_key, const Projection& left,
                              const std::string& right_key, const Projection& right) {
  check_camera_matrix(left_key, left.leftCols<3>());
  check_camera_matrix(right_key, right.leftCols<3>());
  const double fx = left(0, 0);
  const double fy = left(1, 1);
  const Vector3d place((left(0, 3) - right(0, 3)) / fx, (left(1, 3) - right(1, 3)) / fy, 0);
  check_baseline(right_key, place);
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

// Q takes (x, y, d, 1) to a point, at any scale.
RectifiedRig read_reprojection(const Entries& entries) {
  const Eigen::Matrix4d q = read_matrix<4, 4>(entries, "Q");
  if (!(q(2, 3) / q(0, 0) > 0 && q(2, 3) / q(1, 1) > 0)) {
    fail(
        "Q is no reprojection matrix; its diagonal's first two and its focal length must have one "
        "sign");
  }
  const double baseline = q(0, 0) / q(3, 2);
  check_baseline("Q", {baseline, 0, 0});
  return {q(2, 3) / q(0, 0),  q(2, 3) / q(1, 1), -q(0, 3) / q(0, 0),
          -q(1, 3) / q(1, 1), baseline,          q(3, 3) / q(3, 2)};
}

RawRig posed(const std::string& key, Camera left, Camera right, const Matrix3d& rotation,
             const Vector3d& translation) {
  check_baseline(key, -rotation.transpose() * translation);
  return {std::move(left), std::move(right), rotation, translation};
}

// The raw cameras' pose follows from their rectification.
RawRig posed_by(const RectifiedRig& rig, Camera left, Camera right) {
  const Matrix3d back = rig.right_rotation.transpose();
  return {std::move(left), std::move(right), back * rig.left_rotation,
          back * Vector3d(-rig.baseline, 0, 0)};
}

Camera read_kalibr_camera(const Entries& entries, int index) {
  const auto key = [&](const char* name) { return concat("cam", index, ".", name); };
  if (entries.has(key("camera_model")) && entries.word(key("camera_model")) != "pinhole") {
    fail(key("camera_model"), " is ", excerpt(entries.word(key("camera_model"))),
         "; it must be pinhole");
  }
  const std::vector<double> intrinsics = entries.numbers(key("intrinsics"), 4);
  Camera camera;
  camera.matrix << intrinsics[0], 0, intrinsics[2], 0, intrinsics[1], intrinsics[3], 0, 0, 1;
  check_camera_matrix(key("intrinsics"), camera.matrix);
  const std::string model = entries.word(key("distortion_model"));
  if (model == "equidistant" || model == "equi") {
    camera.lens = Lens::fisheye;
  } else if (model != "radtan" && model != "radial-tangential" && model != "none") {
    fail(key("distortion_model"), " is ", excerpt(model),
         "; it must be radtan, equidistant or none");
  }
  if (model != "none") camera.distortion = entries.numbers(key("distortion_coeffs"));
  check_distortion(key("distortion_coeffs"), camera.lens, camera.distortion);
  camera.size = read_size(entries, key("resolution"));
  return camera;
}

}  // namespace

StereoRig read_kitti(const Entries& entries, std::pair<int, int> cameras) {
  const auto [left, right] = cameras;
  const auto key = [](const char* name, int camera) { return concat(name, "_0", camera); };
  const auto has_either = [&](const char* name) {
    return entries.has(key(name, cameras.first)) || entries.has(key(name, cameras.second));
  };
  const bool has_raw = has_either("K") || has_either("D");
  const bool has_rectified = has_either("P_rect") || has_either("S_rect") || has_either("R_rect");
  StereoRig rig;
  if (!has_raw && !has_rectified) {
    rig.rectified = read_projections(entries, concat("P", left), concat("P", right));
    return rig;
  }
  if (has_rectified) {
    rig.rectified = read_projections(entries, key("P_rect", left), key("P_rect", right));
    rig.rectified->size = read_size(entries, key("S_rect", left));
  }
  if (!has_raw) return rig;

  const auto camera = [&](int index) {
    Camera result = read_camera(entries, key("K", index), key("D", index), Lens::pinhole);
    result.size = read_size(entries, key("S", index));
    if (!result.size) fail(key("S", index), " is missing");
    return result;
  };
  // Each pose is relative to camera 0.
  const Matrix3d rotation =
      read_rotation(entries, key("R", right)) * read_rotation(entries, key("R", left)).transpose();
  const Vector3d translation = read_matrix<3, 1>(entries, key("T", right)) -
                               rotation * read_matrix<3, 1>(entries, key("T", left));
  rig.raw = posed(key("T", right), camera(left), camera(right), rotation, translation);
  if (!has_rectified) return rig;
  if (!rig.rectified->size) fail(key("S_rect", left), " is missing");
  rig.rectified->left_rotation = read_rotation(entries, key("R_rect", left));
  rig.rectified->right_rotation = read_rotation(entries, key("R_rect", right));
  return rig;
}

StereoRig read_middlebury(const Entries& entries) {
  Projection left = Projection::Zero();
  Projection right = Projection::Zero();
  left.leftCols<3>() = read_camera_matrix(entries, "cam0");
  right.leftCols<3>() = read_camera_matrix(entries, "cam1");
  const double baseline = entries.number("baseline") / 1000;
  check_baseline("baseline", {baseline, 0, 0});
  right(0, 3) = -left(0, 0) * baseline;
  RectifiedRig rig = from_projections("cam0", left, "cam1", right);
  if (entries.has("doffs")) {
    const double doffs = entries.number("doffs");
    if (std::abs(doffs - rig.doffs) > 1)
      fail("doffs is ", doffs, ", but the cx of cam1 less that of cam0 is ", rig.doffs);
    rig.doffs = doffs;
  }
  rig.size = read_size(entries, "width", "height");
  return {std::nullopt, rig};
}

StereoRig read_opencv(const Entries& entries, double metres_per_unit, Lens lens) {
  const auto has_any = [&](std::initializer_list<const char*> keys) {
    return std::ranges::any_of(keys, [&](const char* key) { return entries.has(key); });
  };
  std::optional<ImageSize> size = read_size(entries, entries.spelling({"image_width", "width"}),
                                            entries.spelling({"image_height", "height"}));
  if (!size)
    size = read_size(entries, entries.spelling({"image_size", "imageSize", "size", "Size"}));
  const auto in_metres = [&](RectifiedRig rig) {
    rig.baseline *= metres_per_unit;
    rig.size = size;
    return rig;
  };
  const auto projections = [&] { return in_metres(read_projections(entries, "P1", "P2")); };

  if (!has_any({"M1", "K1", "D1", "M2", "K2", "D2"})) {
    if (has_any({"P1", "P2"})) return {std::nullopt, projections()};
    if (entries.has("Q")) return {std::nullopt, in_metres(read_reprojection(entries))};
    if (has_any({"R", "T"})) fail("M1 is missing; give the file with the intrinsics too");
    fail(
        "it is no calibration that costvol knows: that would have P_rect_02 or P2 (KITTI), cam0 "
        "(Middlebury, Kalibr), "
        "M1, P1 or Q (OpenCV), or camera_matrix (ROS)");
  }
  Camera left = read_camera(entries, entries.spelling({"M1", "K1"}), "D1", lens);
  Camera right = read_camera(entries, entries.spelling({"M2", "K2"}), "D2", lens);
  left.size = right.size = size;
  StereoRig rig;
  if (has_any({"R1", "R2"}) && has_any({"P1", "P2"})) {
    rig.rectified = projections();
    rig.rectified->left_rotation = read_rotation(entries, "R1");
    rig.rectified->right_rotation = read_rotation(entries, "R2");
  }
  if (rig.rectified && !has_any({"R", "T"})) {
    rig.raw = posed_by(*rig.rectified, left, right);
    return rig;
  }
  if (!has_any({"R", "T"})) fail("R and T are missing; give the file with the extrinsics too");
  const Matrix3d rotation = read_rotation(entries, "R");
  rig.raw = posed("T", left, right, rotation, read_matrix<3, 1>(entries, "T") * metres_per_unit);
  return rig;
}

StereoRig read_kalibr(const Entries& entries, std::optional<std::pair<int, int>> cameras) {
  if (!cameras && entries.has("cam2.intrinsics"))
    fail("cam2 makes more than two cameras; choose the pair");
  const auto [left, right] = cameras.value_or(std::pair{0, 1});
  const Camera left_camera = read_kalibr_camera(entries, left);
  const Camera right_camera = read_kalibr_camera(entries, right);
  // Each camera has its pose relative to the one before it.
  Eigen::Isometry3d pose = Eigen::Isometry3d::Identity();
  std::string key;
  for (int index = std::min(left, right) + 1; index <= std::max(left, right); ++index) {
    key = concat("cam", index, ".T_cn_cnm1");
    const Eigen::Isometry3d step(read_matrix<4, 4>(entries, key));
    check_rotation(key + "'s upper left", step.linear());
    pose = step * pose;
  }
  if (left > right) pose = pose.inverse();
  return {posed(key, left_camera, right_camera, pose.linear(), pose.translation())};
}

RosCamera read_ros_camera(const Entries& entries) {
  const std::string model =
      entries.has("distortion_model") ? entries.word("distortion_model") : "plumb_bob";
  const bool is_fisheye = model == "equidistant" || model == "fisheye";
  if (!is_fisheye && model != "plumb_bob" && model != "rational_polynomial") {
    fail("distortion_model is ", excerpt(model),
         "; it must be plumb_bob, rational_polynomial or equidistant");
  }
  // The short keys are those of a printed message.
  const std::string distortion_key = entries.spelling({"distortion_coefficients", "D", "d"});
  if (!entries.has("distortion_model") && entries.numbers(distortion_key).size() == 4) {
    fail("distortion_model is missing, and four coefficients may be of either lens");
  }
  Camera raw{read_camera_matrix(entries, entries.spelling({"camera_matrix", "K", "k"})),
             entries.numbers(distortion_key), is_fisheye ? Lens::fisheye : Lens::pinhole};
  // Some drivers pad a fisheye's coefficients to five.
  if (is_fisheye && raw.distortion.size() == 5 && raw.distortion.back() == 0)
    raw.distortion.pop_back();
  check_distortion(distortion_key, raw.lens, raw.distortion);
  raw.size = read_size(entries, entries.spelling({"image_width", "width"}),
                       entries.spelling({"image_height", "height"}));
  const Projection projection =
      read_matrix<3, 4>(entries, entries.spelling({"projection_matrix", "P", "p"}));
  return {raw, read_rotation(entries, entries.spelling({"rectification_matrix", "R", "r"})),
          projection};
}

StereoRig join_ros_cameras(const RosCamera& one, const RosCamera& other) {
  const bool is_reversed = !one.projection.col(3).isZero() && other.projection.col(3).isZero();
  const RosCamera& left = is_reversed ? other : one;
  const RosCamera& right = is_reversed ? one : other;
  RectifiedRig rig = from_projections("the left projection_matrix", left.projection,
                                      "the right projection_matrix", right.projection);
  rig.size = left.raw.size;
  rig.left_rotation = left.rotation;
  rig.right_rotation = right.rotation;
  return {posed_by(rig, left.raw, right.raw), rig};
}

}  // namespace costvol::geometry
