// The parts of a rig that several formats store alike. Errors name a key.
#pragma once

#include <Eigen/Geometry>

#include "costvol/rig.h"
#include "io/calibration/entries.h"

namespace costvol::calibration {

using Eigen::Matrix3d;
using Eigen::Vector3d;
using Projection = Eigen::Matrix<double, 3, 4, Eigen::DontAlign>;

template <int kRows, int kColumns>
auto read_matrix(const Entries& entries, const std::string& key) {
  const std::vector<double> values = entries.numbers(key, std::size_t{kRows} * kColumns);
  Eigen::Matrix<double, kRows, kColumns> matrix;
  for (int i = 0; i < kRows * kColumns; ++i) matrix(i / kColumns, i % kColumns) = values[i];
  return matrix;
}

Matrix3d read_camera_matrix(const Entries& entries, const std::string& key);
/// A matrix, or OpenCV's axis times angle.
Matrix3d read_rotation(const Entries& entries, const std::string& key);
Camera read_camera(const Entries& entries, const std::string& matrix_key,
                   const std::string& distortion_key, Lens lens);

/// Four rows, or the upper three.
Eigen::Isometry3d read_pose(const Entries& entries, const std::string& key);

/// From the four keys of fx, fy, cx and cy, and those of the coefficients. Absent ones of those are
/// 0.
Camera read_named_camera(const Entries& entries, const std::string& prefix,
                         const std::array<const char*, 4>& pinhole,
                         const std::vector<std::string>& coefficients, Lens lens);
inline constexpr std::array kPinholeKeys = {"fx", "fy", "cx", "cy"};

[[noreturn]] void fail_for_lens(const std::string& key, const std::string& model,
                                const char* known);
/// Whether both cameras have four coefficients that a fisheye could have too.
bool may_be_fisheye(const RawRig& rig);

ImageSize to_size(const std::string& name, double width, double height);
/// Nothing if the keys are absent.
std::optional<ImageSize> read_size(const Entries& entries, const std::string& key);
std::optional<ImageSize> read_size(const Entries& entries, const std::string& width,
                                   const std::string& height);

/// Each projection takes points of one common frame to its rectified image.
RectifiedRig from_projections(const std::string& left_key, const Projection& left,
                              const std::string& right_key, const Projection& right);
RectifiedRig read_projections(const Entries& entries, const std::string& left,
                              const std::string& right);

RawRig posed(const std::string& key, Camera left, Camera right, const Matrix3d& rotation,
             const Vector3d& translation);
/// Each pose takes a camera's points to one common frame.
RawRig posed_in_common(const std::string& key, Camera left, const Eigen::Isometry3d& left_pose,
                       Camera right, const Eigen::Isometry3d& right_pose);
/// The file's only two cameras, unless the options choose.
std::pair<int, int> choose_cameras(const RigOptions& options, bool has_third);
/// The raw cameras' pose follows from their rectification.
RawRig posed_by(const RectifiedRig& rig, Camera left, Camera right);

}  // namespace costvol::calibration
