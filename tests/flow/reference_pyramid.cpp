// The images and features of a pyramid, and the costs between them.
#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/flow/reference.h"

namespace costvol::reference {

using flow::kFeatureMargin;

Greys blur(const Greys& image) {
  return grid_like<Grey>(image, [&](int x, int y) {
    int sum = 8;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx)
        sum += (2 - dx * dx) * (2 - dy * dy) * image.clamped(x + dx, y + dy);
    }
    return sum / 16;
  });
}

Greys halve(const Greys& image) {
  return make_grid<Grey>((image.width + 1) / 2, (image.height + 1) / 2, [&](int x, int y) {
    int sum = 2;
    for (int i = 0; i < 4; ++i) sum += image.clamped(2 * x + i % 2, 2 * y + i / 2);
    return sum / 4;
  });
}

FlowFeatures census_features(const Greys& blurred) {
  const auto [width, height] = flow::features_size({blurred.width, blurred.height});
  return make_grid<flow::Feature>(width, height, [&](int x, int y) {
    const auto grey = [&](Offset by) {
      return blurred.clamped(x - kFeatureMargin + by.x, y - kFeatureMargin + by.y);
    };
    int census = 0;
    for (int bit = 0; bit < kCensusBits; ++bit) {
      if (grey(census_neighbour(bit)) < grey({0, 0})) census |= 1 << bit;
    }
    return census;
  });
}

Field gradient_features(const Greys& blurred) {
  const auto [width, height] = flow::features_size({blurred.width, blurred.height});
  return make_grid<Vector>(width, height, [&](int x, int y) {
    const auto grey = [&](int dx, int dy) -> double {
      return blurred.clamped(x - kFeatureMargin + dx, y - kFeatureMargin + dy);
    };
    const Vector gradient{grey(1, 0) - grey(-1, 0), grey(0, 1) - grey(0, -1)};
    return gradient * (127 / std::hypot(gradient.u, gradient.v, 256.0));
  });
}

double sample_bilinear(const Greys& image, double x, double y) {
  const auto left = static_cast<int>(std::floor(x));
  const auto top = static_cast<int>(std::floor(y));
  const auto along = [&](int row) {
    return std::lerp(image.clamped(left, row), image.clamped(left + 1, row), x - left);
  };
  return std::lerp(along(top), along(top + 1), y - top);
}

Offset seed_pixel(Size image, int cell_x, int cell_y) {
  return {std::min(4 * cell_x + 2, image.width - 1), std::min(4 * cell_y + 2, image.height - 1)};
}

Offset end_pixel(Offset start, Vector flow) {
  return {start.x + static_cast<int>(std::lrint(flow.u)),
          start.y + static_cast<int>(std::lrint(flow.v))};
}

int cost_of_sum(MatchingCost kind, int sum) {
  if (kind == MatchingCost::census) return sum;
  return static_cast<int>(
      std::ceil(kind == MatchingCost::subtract ? sum / 24.0 : std::floor(std::sqrt(sum)) * 3 / 16));
}

Size FeaturePair::image() const {
  return {own.width - 2 * kFeatureMargin, own.height - 2 * kFeatureMargin};
}

int FeaturePair::cost(Offset from, Offset to) const {
  if (!image().contains(to.x, to.y)) return flow::kOutsideCost;
  int bits = 0;
  int distances = 0;
  int squares = 0;
  for (const int dy : {-3, -1, 1, 3}) {
    for (const int dx : {-3, -1, 1, 3}) {
      const unsigned a = own(kFeatureMargin + from.x + dx, kFeatureMargin + from.y + dy);
      const unsigned b = other(kFeatureMargin + to.x + dx, kFeatureMargin + to.y + dy);
      bits += std::popcount(a ^ b);
      for (const int shift : {0, 8}) {
        const int gap = static_cast<int>(a >> shift & 255) - static_cast<int>(b >> shift & 255);
        distances += std::abs(gap);
        squares += gap * gap;
      }
    }
  }
  if (kind == MatchingCost::census) return bits;
  return cost_of_sum(kind, kind == MatchingCost::subtract ? distances : squares);
}

int FeaturePair::cost(int cell_x, int cell_y, int u, int v) const {
  const Offset seed = seed_pixel(image(), cell_x, cell_y);
  return cost(seed, {seed.x + u, seed.y + v});
}

}  // namespace costvol::reference
