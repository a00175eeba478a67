// A rendered street, with or without a lorry ahead.
#pragma once

#include <optional>

#include "costvol/motion.h"
#include "tests/stereo/scenes.h"

namespace costvol::test {

struct Street {
  static constexpr int kWidth = 256;
  static constexpr int kHeight = 128;

  static Rectification cameras();
  /// A turn about the vertical, and less about the other axes.
  static Eigen::Isometry3d pose(double x, double z, double degrees = 0);

  struct Hit {
    Eigen::Vector3d point;  ///< In the street's frame.
    bool is_lorry;
    double grey;
  };
  Hit seen_from(const Eigen::Isometry3d& camera, double x, double y) const;
  Pair photograph(const Eigen::Isometry3d& camera, int noise_seed = 0) const;

  /// The middle of its back, which is 3.5 m wide and 3 m tall.
  std::optional<Eigen::Vector3d> lorry = std::nullopt;
  int seed = 0;
};

}  // namespace costvol::test
