#include "tests/geometry/rigs.h"

#include "core/message.h"

namespace costvol::test {
namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;

// From the ideal image plane to the distorted one.
Vector2d distorted(const Camera& camera, const Vector2d& point) {
  std::vector<double> k = camera.distortion;
  k.resize(8);
  if (camera.lens == Lens::fisheye) {
    const double angle = std::atan(point.norm());
    const double a2 = angle * angle;
    return point.normalized() * angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
  }
  const double r2 = point.squaredNorm();
  const double radial =
      (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
  const double x = point.x();
  const double y = point.y();
  return {x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x),
          y * radial + k[2] * (r2 + 2 * y * y) + 2 * k[3] * x * y};
}

Vector3d ray_of(const Camera& camera, int x, int y) {
  const Eigen::Matrix3d& k = camera.matrix;
  const Vector2d seen((x - k(0, 2)) / k(0, 0), (y - k(1, 2)) / k(1, 1));
  Vector2d point = seen;
  for (int i = 0; i < 15; ++i) {
    // A fisheye's radius flattens out, which a plain step would take long to undo.
    point += (seen - distorted(camera, point)) *
             (camera.lens == Lens::fisheye ? 1 + point.squaredNorm() : 1);
  }
  return point.homogeneous().normalized();
}

}  // namespace

RawRig crooked_rig(Lens lens) {
  const bool is_fisheye = lens == Lens::fisheye;
  RawRig rig;
  rig.left.matrix << 410, 0, 325.5, 0, 407, 196, 0, 0, 1;
  rig.right.matrix << 402, 0, 311, 0, 401, 205.25, 0, 0, 1;
  rig.left.distortion = is_fisheye ? std::vector{0.03, -0.01, 0.004, -0.001}
                                   : std::vector{-0.2, 0.06, 0.002, -0.001, 0.005};
  rig.right.distortion = is_fisheye ? std::vector{-0.02, 0.01, 0.0, 0.001}
                                    : std::vector{0.3, 0.02, -0.001, 0.002, 0.0, 0.5, 0.03, 0.001};
  rig.left.lens = rig.right.lens = lens;
  rig.left.size = rig.right.size = ImageSize{640, 400};
  rig.rotation = Eigen::AngleAxisd(0.05, Vector3d(0.5, -0.7, 0.5).normalized()).toRotationMatrix();
  rig.translation = -rig.rotation * Vector3d(0.12, 0.003, -0.005);
  return rig;
}

double distance_to_scene(const Vector3d& origin, const Vector3d& direction) {
  const auto to_plane = [&](const Vector3d& normal, double offset) {
    const double distance = (offset - normal.dot(origin)) / normal.dot(direction);
    return distance > 0 ? distance : HUGE_VAL;
  };
  const Vector3d to_ball = Vector3d(-0.2, 0, 1.5) - origin;
  const double along = to_ball.dot(direction);
  const double inside = 0.3 * 0.3 - (to_ball.squaredNorm() - along * along);
  return std::min({to_plane({0.15, 0, 1}, 2.5), to_plane({0, 1, 0}, 0.7),
                   inside > 0 ? along - std::sqrt(inside) : HUGE_VAL});
}

Pair photograph(const RawRig& rig) {
  const auto view = [](const Camera& camera, const Eigen::Matrix3d& to_left,
                       const Vector3d& place) {
    return render(camera.size->width, camera.size->height, 1, DType::uint8,
                  [&](int x, int y, int /*channel*/) {
                    const Vector3d direction = to_left * ray_of(camera, x, y);
                    const Vector3d point =
                        60 *
                        (place + direction * std::min(distance_to_scene(place, direction), 100.0));
                    return texture(point.x(), point.y() - 0.4 * point.z(), 0, 1);
                  });
  };
  const Eigen::Matrix3d back = rig.rotation.transpose();
  return {view(rig.left, Eigen::Matrix3d::Identity(), Vector3d::Zero()),
          view(rig.right, back, -back * rig.translation)};
}

// The points go back to the raw left camera's frame, where the scene is known.
Recovery recover_scene(const Context& context, const Rectification& maps, const Pair& photos) {
  DepthOptions options;
  options.transform.linear() = maps.rig.left_rotation.transpose().cast<float>();
  DepthPipeline pipeline(context, maps, options_for(Preset::accurate, {0, 63}), options);
  const Array cloud(DType::float32, pipeline.cloud_shape(kPackedXyz));
  pipeline.run(photos.left, photos.right, {{}, cloud});
  const std::int64_t pixels = element_count(pipeline.map_shape());
  std::vector<double> errors;
  for (std::int64_t i = 0; i < pixels; ++i) {
    const Eigen::Vector3d point =
        Eigen::Vector3f::Map(static_cast<const float*>(cloud.data()) + 3 * i).cast<double>();
    if (point.allFinite())
      errors.push_back(
          std::abs(point.norm() / distance_to_scene({0, 0, 0}, point.normalized()) - 1));
  }
  std::ranges::sort(errors);
  return {errors.at(errors.size() / 2),
          static_cast<double>(errors.size()) / static_cast<double>(pixels)};
}

std::string opencv_yaml(const RawRig& rig) {
  const auto entry = [](const char* key, const Eigen::MatrixXd& matrix) {
    return concat(key, ": !!opencv-matrix\n   rows: ", matrix.rows(), "\n   cols: ", matrix.cols(),
                  "\n   dt: d\n   data: ",
                  matrix.format({Eigen::FullPrecision, 0, ", ", ",\n       ", "", "", "[ ", " ]"}),
                  "\n");
  };
  const auto row = [](const std::vector<double>& values) {
    return Eigen::RowVectorXd::Map(values.data(), std::ssize(values));
  };
  return concat("%YAML:1.0\n---\n", entry("M1", rig.left.matrix),
                entry("D1", row(rig.left.distortion)), entry("M2", rig.right.matrix),
                entry("D2", row(rig.right.distortion)), entry("R", rig.rotation),
                entry("T", rig.translation));
}

}  // namespace costvol::test
