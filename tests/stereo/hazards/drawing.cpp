#include "tests/stereo/hazards/drawing.h"

#include <cmath>
#include <complex>
#include <numbers>

#include "core/element_type.h"

namespace costvol::test {
namespace {

double lattice(double x, double y, int seed) {
  auto hash =
      static_cast<std::uint64_t>(static_cast<std::int64_t>(x + 4000037 * (y + 1009.0 * seed)));
  for (int round = 0; round < 3; ++round) hash = (hash ^ hash >> 31) * 0x9E3779B97F4A7C15 + 1;
  return static_cast<double>(hash >> 56);
}

}  // namespace

double texture(double x, double y, int seed, double grain) {
  const double u = std::floor(x / grain);
  const double v = std::floor(y / grain);
  const auto along = [&](double row) {
    return std::lerp(lattice(u, row, seed), lattice(u + 1, row, seed), x / grain - u);
  };
  return std::lerp(along(v), along(v + 1), y / grain - v);
}

Array render(int width, int height, int channels, DType dtype,
             const std::function<double(int, int, int)>& value_at) {
  Array image(dtype, {height, width, channels});
  with_element_type(dtype, [&](auto zero) {
    using T = decltype(zero);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        for (int c = 0; c < channels; ++c) {
          const double value = value_at(x, y, c);
          image.at<T>(y, x, c) =
              T(static_cast<RealFor<T>>(std::is_integral_v<T> ? std::round(value) : value));
        }
      }
    }
  });
  return image;
}

Array as_image(const Picture& picture, DType dtype) {
  return render(picture.width, picture.height, 1, dtype, [&](int x, int y, int /*channel*/) {
    return dtype == DType::uint8 ? std::clamp(picture(x, y), 0.0F, 255.0F) : picture(x, y);
  });
}

Picture as_picture(const ConstView& image) {
  const int channels = image.rank() == 3 ? static_cast<int>(image.shape()[2]) : 1;
  return reference::make_grid<float>(static_cast<int>(image.shape()[1]),
                                     static_cast<int>(image.shape()[0]), [&](int x, int y) {
                                       double sum = 0;
                                       for (int c = 0; c < channels; ++c)
                                         sum += image.number(y, x, c);
                                       return sum / channels;
                                     });
}

Picture with_noise(const Picture& picture, double gain, double sigma, int seed) {
  return reference::grid_like<float>(picture, [&](int x, int y) {
    // The sum of three uniform numbers is close enough to normal.
    const double noise = (lattice(x, y, 3 * seed + 100) + lattice(x, y, 3 * seed + 101) +
                          lattice(x, y, 3 * seed + 102) - 382.5) /
                         128;
    return gain * picture(x, y) + sigma * noise;
  });
}

Picture knocked(const Picture& picture, double rows, double degrees, double scale) {
  const auto weight = [](double distance) {  // Keys's cubic.
    const double t = std::abs(distance);
    return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : ((-0.5 * t + 2.5) * t - 4) * t + 2;
  };
  const std::complex<double> centre(picture.width / 2.0, picture.height / 2.0);
  const std::complex<double> back = std::polar(1 / (1 + scale), -degrees * std::numbers::pi / 180);
  return reference::grid_like<float>(picture, [&](int x, int y) {
    const std::complex<double> from = centre + (std::complex<double>(x, y - rows) - centre) * back;
    const auto left = static_cast<int>(std::floor(from.real())) - 1;
    const auto top = static_cast<int>(std::floor(from.imag())) - 1;
    double sum = 0;
    for (int j = top; j < top + 4; ++j) {
      for (int i = left; i < left + 4; ++i)
        sum += weight(i - from.real()) * weight(j - from.imag()) * picture.clamped(i, j);
    }
    return sum;
  });
}

void paste(Pictures& pair, const Thing& thing) {
  for (const int side : {0, 1}) {
    Picture& picture = pair[side];
    for (int y = 0; y < thing.height; ++y) {
      for (int x = 0; x < thing.width; ++x) {
        const int column = thing.x + x - side * thing.disparity;
        const double noise = (lattice(x, y, 7 + side) - 127.5) / 50;
        if (picture.contains(column, thing.y + y))
          picture(column, thing.y + y) = static_cast<float>(thing.grey(x, y) + noise);
      }
    }
  }
}

}  // namespace costvol::test
