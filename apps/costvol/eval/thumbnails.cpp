#include "eval/thumbnails.h"

#include <algorithm>

#include "costvol/colours.h"
#include "costvol/field.h"

namespace costvol::cli {
namespace {

// Half of KITTI's width. Larger pictures would make a report of a whole benchmark too slow to open.
constexpr std::int64_t kLongestSide = 750;

std::int64_t parts_of(std::int64_t whole, std::int64_t part) { return (whole + part - 1) / part; }

}  // namespace

Thumbnails::Thumbnails(const ConstView& field)
    : image_size_{field.shape()[1], field.shape()[0]},
      side_(parts_of(std::max(image_size_.x, image_size_.y), kLongestSide)),
      width_(parts_of(image_size_.x, side_)),
      height_(parts_of(image_size_.y, side_)) {}

template <class Visit>
void Thumbnails::for_square(std::int64_t x, std::int64_t y, const Visit& visit) const {
  for (std::int64_t row = y * side_; row < std::min((y + 1) * side_, image_size_.y); ++row) {
    for (auto column = x * side_; column < std::min((x + 1) * side_, image_size_.x); ++column) {
      visit(Pixel{column, row});
    }
  }
}

std::optional<Thumbnails::Pixel> Thumbnails::first_value(const ConstView& field, std::int64_t x,
                                                         std::int64_t y) const {
  std::optional<Pixel> first;
  for_square(x, y, [&](Pixel pixel) {
    if (!first && value_at(field, pixel.x, pixel.y).has_value()) first = pixel;
  });
  return first;
}

Array Thumbnails::of_image(const ConstView& image) const {
  const Array means(DType::float32, {height_, width_, 3});
  float brightest = 1e-30F;
  for_pixels(means, [&](std::int64_t x, std::int64_t y) {
    for (int c = 0; c < 3; ++c) {
      double sum = 0;
      int count = 0;
      for_square(x, y, [&](Pixel pixel) {
        sum += image.number(pixel.y, pixel.x, image.shape()[2] < 3 ? 0 : c);
        ++count;
      });
      const auto mean = static_cast<float>(sum / count);
      means.at<float>(y, x, c) = mean > 0 && std::isfinite(mean) ? mean : 0;
      brightest = std::max(brightest, means.at<float>(y, x, c));
    }
  });
  return paint(width_, height_, [&](std::int64_t x, std::int64_t y) {
    const auto level = [&](int c) {
      return static_cast<std::uint8_t>(means.at<float>(y, x, c) / brightest * 255);
    };
    return Rgb{level(0), level(1), level(2)};
  });
}

Array Thumbnails::shrunk(const ConstView& field) const {
  Array small(DType::float32, is_flow(field) ? Dims{height_, width_, 2} : Dims{height_, width_});
  for_pixels(small, [&](std::int64_t x, std::int64_t y) {
    const std::optional<Pixel> pixel = first_value(field, x, y);
    set_value(small, x, y, pixel ? value_at(field, pixel->x, pixel->y) : kNoValue);
  });
  return small;
}

Array Thumbnails::of_errors(const ConstView& estimate, const GroundTruth& truth,
                            const OutlierRule& rule) const {
  const Array filled = fill_like_kitti(estimate);
  return paint(width_, height_, [&](std::int64_t x, std::int64_t y) {
    const std::optional<Pixel> pixel = first_value(truth.widest(), x, y);
    if (!pixel) return Rgb{};
    const FieldValue expected = value_at(truth.widest(), pixel->x, pixel->y);
    const double error = (value_at(filled, pixel->x, pixel->y) - expected).length();
    Rgb colour = error_colour(error / rule.tolerance(expected.length()));
    if (truth.visible && !value_at(truth.visible, pixel->x, pixel->y).has_value()) {
      for (std::uint8_t& level : colour) level /= 2;
    }
    return colour;
  });
}

}  // namespace costvol::cli
