// The errors of a camera's path.
#include <algorithm>
#include <numbers>

#include "core/message.h"
#include "costvol/poses.h"

namespace costvol {
namespace {

struct PoseError {
  double metres;
  double degrees;
};

// A file's rotations are rounded, so their transposes are not their inverses, and a trace would
// turn that rounding into a false angle.
PoseError error_between(const Poses& estimate, const Poses& truth, std::size_t from,
                        std::size_t to) {
  const auto motion = [&](const Poses& poses) {
    return Eigen::Affine3d(poses[from].inverse(Eigen::Affine).matrix() * poses[to].matrix());
  };
  const Eigen::Affine3d error = motion(estimate).inverse() * motion(truth);
  const Eigen::AngleAxisd turn(Eigen::Quaterniond(error.linear()));
  return {error.translation().norm(), turn.angle() * 180 / std::numbers::pi};
}

}  // namespace

OdometryScore& OdometryScore::operator+=(const OdometryScore& other) {
  for (const auto list : {&OdometryScore::step_shifts, &OdometryScore::step_turns,
                          &OdometryScore::stretch_shifts, &OdometryScore::stretch_turns}) {
    std::vector<double> joined = other.*list;
    (this->*list).insert((this->*list).end(), joined.begin(), joined.end());
  }
  end_shift += other.end_shift;
  distance += other.distance;
  return *this;
}

OdometryScore score_odometry(const Poses& estimate, const Poses& truth) {
  if (estimate.size() != truth.size() || truth.size() < 2) {
    fail("odometry: there are ", estimate.size(), " poses and ", truth.size(),
         " true ones; there must be as many, and at least 2");
  }
  OdometryScore score;
  std::vector<double> travelled{0};
  for (std::size_t i = 1; i < truth.size(); ++i) {
    travelled.push_back(travelled.back() +
                        (truth[i].translation() - truth[i - 1].translation()).norm());
    const PoseError error = error_between(estimate, truth, i - 1, i);
    score.step_shifts.push_back(error.metres);
    score.step_turns.push_back(error.degrees);
  }
  for (std::size_t first = 0; first < truth.size(); first += 10) {
    for (int length = 100; length <= 800; length += 100) {
      const auto last = std::ranges::upper_bound(travelled, travelled[first] + length);
      if (last == travelled.end()) break;
      const PoseError error = error_between(estimate, truth, first, last - travelled.begin());
      score.stretch_shifts.push_back(100 * error.metres / length);
      score.stretch_turns.push_back(error.degrees / length);
    }
  }
  score.end_shift = error_between(estimate, truth, 0, truth.size() - 1).metres;
  score.distance = travelled.back();
  return score;
}

}  // namespace costvol
