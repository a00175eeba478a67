#include "motion/camera_motion.h"

#include <Eigen/Cholesky>

namespace costvol::motion {
namespace {

using Matrix6 = Eigen::Matrix<double, kFreedoms, kFreedoms>;

CameraMotion::Transform transform_of(const Rigid<double>& rigid) {
  CameraMotion::Transform transform(
      Eigen::Quaterniond(rigid.scalar, rigid.axis.x, rigid.axis.y, rigid.axis.z)
          .toRotationMatrix());
  transform.translation() << rigid.shift.x, rigid.shift.y, rigid.shift.z;
  return transform;
}

// Nearby matches err alike, so however many there are, together they count as one. That gives
// about the errors that are seen on KITTI.
Matrix6 covariance_of(const Equations& equations) {
  constexpr double kIndependentMatches = 1;
  constexpr double kLeastVariance = 0.01 * 0.01;
  // The equations have the turns first.
  const auto index = [](int freedom) { return (freedom + 3) % kFreedoms; };
  const double weights = equations.sums[Equations::kWeights];
  Matrix6 information;
  for (int i = 0; i < kFreedoms; ++i) {
    for (int j = 0; j <= i; ++j) {
      information(index(i), index(j)) = information(index(j), index(i)) =
          equations.sums[Equations::place_of(i, j)] * kIndependentMatches / weights;
    }
  }
  const double variance = equations.sums[Equations::kSquares] / (3 * weights);
  // A direction that nothing pins down gets a huge variance, and not none.
  information.diagonal().array() += 1e-9;
  return std::max(variance, kLeastVariance) * information.ldlt().solve(Matrix6::Identity());
}

CameraMotion::Fault public_fault(Fault fault) {
  using Public = CameraMotion::Fault;
  if (fault == Fault::none) return Public::none;
  if (fault == Fault::bad_frame) return Public::bad_frame;
  return fault == Fault::repeated_frame ? Public::repeated_frame : Public::no_agreement;
}

}  // namespace

StereoCamera camera_of(const RectifiedRig& rig) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const double focal_length = rig.mounting == Mounting::right ? rig.fx : rig.fy;
  return {narrow(rig.fx),
          narrow(rig.fy),
          narrow(rig.cx),
          narrow(rig.cy),
          narrow(focal_length * rig.baseline),
          narrow(rig.doffs)};
}

CameraMotion camera_motion_of(const Track* track) {
  CameraMotion camera;
  camera.covariance.diagonal().setConstant(HUGE_VAL);
  if (track == nullptr) return camera;
  const float* const sums = track->equations.sums;
  camera.fault = public_fault(track->fault);
  camera.stored_step = transform_of(track->motion.as<double>().normalised().inverse());
  camera.stored_pose = transform_of(track->pose);
  camera.inlier_share = sums[Equations::kInliers] / std::max(sums[Equations::kTrusted], 1.0F);
  if (camera.is_known()) camera.covariance = covariance_of(track->equations);
  return camera;
}

}  // namespace costvol::motion
