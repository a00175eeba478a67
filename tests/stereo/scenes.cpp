#include "tests/stereo/scenes.h"

#include <numeric>

#include "costvol/image_size.h"
#include "costvol/io.h"
#include "costvol/names.h"
#include "tests/support/expect.h"
#include "tests/support/mirrored.h"

namespace costvol::test {

Pair shifted_pair(int width, int height, double disparity, double grain) {
  const auto view = [&](double shift) {
    return render(width, height, 1, DType::uint8,
                  [&](int x, int y, int) { return texture(x + shift, y, 0, grain); });
  };
  return {view(0), view(disparity)};
}

Pair box_pair(int width, int height) {
  const auto view = [&](int baseline) {
    return render(width, height, 3, DType::uint8, [&](int x, int y, int channel) {
      const int on_box = x + baseline * kBoxDisparity;
      const bool is_box = 3 * on_box / width == 1 && 3 * y / height == 1;
      return is_box ? 100 + texture(on_box, y, 3 + channel) / 2
                    : texture(x + baseline * kWallDisparity, y, channel) / 2;
    });
  };
  return {view(0), view(1)};
}

std::filesystem::path samples_folder() {
  // The tests may have been copied to another machine, with the repository.
  return std::filesystem::exists(COSTVOL_SAMPLES) ? COSTVOL_SAMPLES : "data";
}

Pair motorcycle_pair() {
  return {read_image(samples_folder() / "Motorcycle/im0.png"),
          read_image(samples_folder() / "Motorcycle/im1.png")};
}

Array mosaic_of(const ConstView& rgb, BayerPattern pattern) {
  const auto [width, height] = image_size(rgb);
  return render(width, height, 1, rgb.dtype(), [&](int x, int y, int /*channel*/) {
    const char colour = name_of(pattern)[y % 2 * 2 + x % 2];
    return rgb.number(y, x, static_cast<int>(std::string_view("rgb").find(colour)));
  });
}

Array yuv_image(YuvFormat format, ImageSize size, const std::function<int(int, int, int)>& sample) {
  if (format == YuvFormat::yuyv || format == YuvFormat::uyvy) {
    return render(size.width, size.height, 2, DType::uint8, [&](int x, int y, int byte) {
      return (byte == 0) == (format == YuvFormat::yuyv) ? sample(x, y, 0)
                                                        : sample(x / 2, y, 1 + x % 2);
    });
  }
  return render(size.width, size.height / 2 * 3, 1, DType::uint8, [&](int x, int y, int) {
    if (y < size.height) return sample(x, y, 0);
    return sample(x / 2, y - size.height, format == YuvFormat::nv12 ? 1 + x % 2 : 2 - x % 2);
  });
}

Array yuv_of(const ConstView& image, YuvFormat format) {
  return yuv_image(format, image_size(image), [&](int x, int y, int plane) {
    return plane == 0 ? image.at<std::uint8_t>(y, x) : 110 + 15 * plane;
  });
}

StereoOptions options_for(Preset preset, DisparityRange range) {
  StereoOptions options;
  options.preset = preset;
  options.range = range;
  return options;
}

void expect_same(const StereoResult& actual, const StereoResult& expected) {
  EXPECT_TRUE(same_bits(actual.disparity, expected.disparity));
  EXPECT_TRUE(same_bits(actual.confidence, expected.confidence));
  EXPECT_TRUE(same_bits(actual.right_disparity, expected.right_disparity));
}

Grid<float> to_grid(const Context& context, const ConstView& map) {
  Grid<float> grid(static_cast<int>(map.shape()[1]), static_cast<int>(map.shape()[0]));
  copy(context, map, view_of(grid));
  return grid;
}

StereoResult match(StereoMatcher& matcher, const ConstView& left, const ConstView& right) {
  const Context& context = matcher.context();
  Grid<float> poison(static_cast<int>(left.shape()[1]), static_cast<int>(left.shape()[0]), -12345);
  const auto new_map = [&] { return copy_to(context, view_of(poison), context.device()); };
  const Array disparity = new_map();
  const Array confidence = new_map();
  const Array right_disparity = new_map();
  const Mirrored device_left(context, left);
  const Mirrored device_right(context, right);
  matcher.match(device_left.view(), device_right.view(), {disparity, confidence, right_disparity});
  return {to_grid(context, disparity), to_grid(context, confidence),
          to_grid(context, right_disparity)};
}

StereoResult match(const Context& context, const StereoOptions& options, const ConstView& left,
                   const ConstView& right) {
  StereoMatcher matcher(context, options);
  return match(matcher, left, right);
}

double share_near(const Grid<float>& map, double expected, double tolerance, int begin, int end) {
  double near = 0;
  for (int y = 0; y < map.height; ++y) {
    for (int x = begin; x < end; ++x) near += std::abs(map(x, y) - expected) <= tolerance ? 1 : 0;
  }
  return near / map.height / (end - begin);
}

double agreement(const Grid<float>& a, const Grid<float>& b, double tolerance) {
  return mean_of(reference::grid_like<float>(a, [&](int x, int y) {
    return (std::isnan(a(x, y)) && std::isnan(b(x, y))) || std::abs(a(x, y) - b(x, y)) <= tolerance;
  }));
}

double mean_of(const Grid<float>& map) {
  return std::accumulate(map.values.begin(), map.values.end(), 0.0) /
         static_cast<double>(map.values.size());
}

}  // namespace costvol::test
