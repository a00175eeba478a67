#include "kernels/flow/models.h"

#include <cmath>
#include <numbers>

namespace costvol::flow {
namespace {

SupportRings make_rings(int per_ring) {
  SupportRings rings{};
  const auto add = [&](int ring, double x, double y) {
    rings.samples[ring][rings.counts[ring]++] = {static_cast<std::int8_t>(std::lround(x)),
                                                 static_cast<std::int8_t>(std::lround(y))};
  };
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) add(0, x, y);
  }
  // The first ring is judged by a plain shift, which cannot yet explain a slant.
  rings.tolerances[0] = 7;

  double radius = 1.2;
  for (int ring = 1; ring < SupportRings::kRings; ++ring) {
    radius *= 1.7;
    for (int i = 0; i < per_ring; ++i) {
      const double angle = (2 * i + ring % 2) * std::numbers::pi / per_ring;
      add(ring, radius * std::cos(angle), radius * std::sin(angle));
    }
    rings.tolerances[ring] = 4 + static_cast<float>(std::lround(radius * kCellSide)) / 25;
  }
  return rings;
}

}  // namespace

const SupportRings& SupportRings::dense() {
  static const SupportRings rings = make_rings(kMostPerRing);
  return rings;
}

const SupportRings& SupportRings::sparse() {
  static const SupportRings rings = make_rings(kMostPerRing / 2);
  return rings;
}

}  // namespace costvol::flow
