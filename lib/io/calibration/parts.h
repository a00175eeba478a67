// The parts of a rig that several formats store alike. Errors name a key.
#pragma once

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
/// The raw cameras' pose follows from their rectification.
RawRig posed_by(const RectifiedRig& rig, Camera left, Camera right);

}  // namespace costvol::calibration
