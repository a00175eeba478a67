#include "tests/motion/street.h"

#include <numbers>

namespace costvol::test {
namespace {

constexpr double kStreetFocalLength = 160;
constexpr double kStreetBaseline = 0.5;
constexpr double kCentreX = (Street::kWidth - 1) / 2.0;
constexpr double kCentreY = (Street::kHeight - 1) / 2.0;

// Detail fades before it gets finer than a pixel.
double paint(double u, double v, double metres_per_pixel, int seed) {
  double grey = 128;
  for (const double grain : {0.08, 0.25, 0.8, 2.5}) {
    const double strength = std::clamp(grain / metres_per_pixel - 1, 0.0, 1.0);
    grey += 0.45 * strength * (texture(u / grain, v / grain, ++seed, 1) - 128);
  }
  return std::clamp(grey, 0.0, 255.0);
}

}  // namespace

Rectification Street::cameras() {
  const ImageSize size{kWidth, kHeight};
  return {{kStreetFocalLength, kStreetFocalLength, kCentreX, kCentreY, kStreetBaseline, 0, size},
          size};
}

Eigen::Isometry3d Street::pose(double x, double z, double degrees) {
  return Eigen::Translation3d(x, 0, z) *
         Eigen::AngleAxisd(degrees * std::numbers::pi / 180,
                           Eigen::Vector3d(0.2, 1, 0.1).normalized());
}

Street::Hit Street::seen_from(const Eigen::Isometry3d& camera, double x, double y) const {
  const Eigen::Vector3d from = camera.translation();
  const Eigen::Vector3d ray =
      camera.linear() *
      Eigen::Vector3d((x - kCentreX) / kStreetFocalLength, (y - kCentreY) / kStreetFocalLength, 1);
  const auto depth_of = [&](int axis, double place) {
    const double depth = (place - from[axis]) / ray[axis];
    return depth > 0 ? depth : HUGE_VAL;
  };
  if (lorry) {
    const double depth = depth_of(2, lorry->z());
    const Eigen::Vector3d on = from + depth * ray - *lorry;
    if (std::abs(on.x()) < 1.75 && std::abs(on.y()) < 1.5)
      return {on + *lorry, true, paint(on.x(), on.y(), depth / kStreetFocalLength, 99)};
  }
  const double depths[] = {depth_of(0, ray.x() < 0 ? -5 : 5), depth_of(1, 1.6), depth_of(2, 30)};
  const auto axis = static_cast<int>(std::ranges::min_element(depths) - depths);
  const Eigen::Vector3d point = from + depths[axis] * ray;
  const double footprint = depths[axis] / kStreetFocalLength / std::sqrt(std::abs(ray[axis]));
  return {point, false,
          paint(point[(axis + 1) % 3] + point[axis], point[(axis + 2) % 3], footprint,
                20 * seed + 5 * axis)};
}

Pair Street::photograph(const Eigen::Isometry3d& camera, int noise_seed) const {
  const auto view = [&](int side) {
    const Eigen::Isometry3d eye = camera * Eigen::Translation3d(side * kStreetBaseline, 0, 0);
    return render(kWidth, kHeight, 1, DType::uint8, [&](int x, int y, int /*channel*/) {
      return 0.98 * seen_from(eye, x, y).grey + texture(x, y, 500 + 2 * noise_seed + side, 1) / 64;
    });
  };
  return {view(0), view(1)};
}

}  // namespace costvol::test
