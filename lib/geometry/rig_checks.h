// The rules for a calibration's parts, and what follows from them. Each `name` says where the part
// came from.
#pragma once

#include <string>

#include "costvol/rig.h"

namespace costvol::geometry {

void check_camera_matrix(const std::string& name, const Eigen::Matrix3d& matrix);
void check_distortion(const std::string& name, Lens lens, const std::vector<double>& distortion);
void check_rotation(const std::string& name, const Eigen::Matrix3d& rotation);
/// `place` is that of the right camera, in the left one's frame.
void check_baseline(const std::string& name, const Eigen::Vector3d& place);
void check_size(const std::string& name, ImageSize size);

/// Throws, with both sizes, if a calibration has one and it is another.
void check_calibrated_size(const std::optional<ImageSize>& calibrated, ImageSize images);

/// The same, and also if it has none and its centre suggests another.
void check_suits_images(const Camera& camera, ImageSize images);

Mounting mounting_of(const Eigen::Vector3d& place);
/// The unit vector from the left camera to the right one.
Eigen::Vector3d direction_of(Mounting mounting);
/// The left and the right one.
std::array<Camera, 2> ideal_cameras(const RectifiedRig& rig);

}  // namespace costvol::geometry
