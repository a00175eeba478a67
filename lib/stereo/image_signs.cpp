#include "stereo/image_signs.h"

#include <algorithm>
#include <cmath>

namespace costvol::stereo {

double textured_share(const GreyImage& image) {
  constexpr int kClearStep = 4 * 256;
  std::int64_t count = 0;
  for (int y = 0; y < image.size.height; ++y) {
    const Grey* const row = image.row(y);
    for (int x = 1; x < image.size.width; ++x)
      count += std::abs(row[x] - row[x - 1]) >= kClearStep ? 1 : 0;
  }
  return static_cast<double>(count) / static_cast<double>(image.size.area());
}

bool is_mosaic(const GreyImage& image) {
  const auto sign_at = [&](int x, int y) {
    const int checker =
        image.row(y)[x] - image.row(y)[x + 1] - image.row(y + 1)[x] + image.row(y + 1)[x + 1];
    return (checker > 0 ? 1 : 0) - (checker < 0 ? 1 : 0);
  };
  // A repeating pattern may agree with itself at one distance, but not at all of these.
  constexpr Offset kLags[] = {{6, 0}, {0, 6}, {4, 10}, {14, 2}};
  constexpr int kReach = 16;
  const int step = 2 * (1 + static_cast<int>(std::sqrt(image.size.area())) / 512);
  return std::ranges::all_of(kLags, [&](Offset lag) {
    double agreement = 0;
    double count = 0;
    for (int y = 0; y + kReach < image.size.height; y += step) {
      for (int x = 0; x + kReach < image.size.width; x += step, ++count)
        agreement += sign_at(x, y) * sign_at(x + lag.x, y + lag.y);
    }
    // Chance alone gives about the square root of the count.
    return agreement > std::max(0.04 * count, 5 * std::sqrt(count));
  });
}

}  // namespace costvol::stereo
