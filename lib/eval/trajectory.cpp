// A camera's path, from above.
#include "core/message.h"
#include "costvol/colours.h"
#include "costvol/poses.h"
#include "eval/lettering.h"

namespace costvol {
namespace {

constexpr int kMapSide = 640;
constexpr int kMapMargin = 48;

void put_dot(const View& picture, const Eigen::Vector2d& place, int radius, Rgb colour) {
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      std::ranges::copy(colour, &picture.at<std::uint8_t>(std::lround(place.y()) + dy,
                                                          std::lround(place.x()) + dx));
    }
  }
}

void put_line(const View& picture, const Eigen::Vector2d& from, const Eigen::Vector2d& to,
              Rgb colour) {
  const int dots = static_cast<int>((to - from).norm()) + 1;
  for (int i = 0; i <= dots; ++i) put_dot(picture, from + (to - from) * i / dots, 1, colour);
}

}  // namespace

Array draw_trajectory(const Poses& poses) {
  if (poses.empty()) fail("draw_trajectory: there are no poses");
  std::vector<Eigen::Vector2d> places;
  Eigen::AlignedBox2d box;
  for (const CameraMotion::Transform& pose : poses) {
    const Eigen::Vector3d place = poses[0].inverse() * Eigen::Vector3d(pose.translation());
    if (!(place.norm() < 1e12)) fail("draw_trajectory: a pose is not finite, or absurdly far");
    box.extend(places.emplace_back(place.x(), -place.z()));
  }
  // A camera that stands still should look it.
  constexpr double kLeastMetres = 0.5;
  const double metres = std::max(box.sizes().maxCoeff(), kLeastMetres);
  const double scale = (kMapSide - 2 * kMapMargin) / metres;
  const auto pixel_of = [&](std::size_t i) -> Eigen::Vector2d {
    return (places[i] - box.center()) * scale + Eigen::Vector2d::Constant(kMapSide / 2.0);
  };

  constexpr Rgb kWhite{255, 255, 255};
  Array picture = paint(kMapSide, kMapSide, [](auto /*x*/, auto /*y*/) { return Rgb{32, 32, 32}; });
  for (std::size_t i = 1; i < places.size(); ++i) {
    const double time = static_cast<double>(i) / static_cast<double>(places.size());
    put_line(picture, pixel_of(i - 1), pixel_of(i), disparity_colour(0.15 + 0.75 * time));
  }
  put_dot(picture, pixel_of(0), 3, kWhite);
  const double bar = std::pow(10, std::floor(std::log10(metres / 2)));
  const Eigen::Vector2d start(kMapMargin, kMapSide - 16);
  put_line(picture, start, start + Eigen::Vector2d(bar * scale, 0), kWhite);
  eval::draw_text(picture, concat(bar, " m"), kMapMargin + static_cast<int>(bar * scale) + 10,
                  kMapSide - 12, 1);
  return picture;
}

}  // namespace costvol
