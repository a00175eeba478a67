// The small pictures of one pair, for the report. Each is uint8 RGB.
#pragma once

#include "costvol/dataset.h"
#include "costvol/score.h"

namespace costvol::cli {

/// Each pixel of a thumbnail stands for a square of the image.
class Thumbnails {
 public:
  explicit Thumbnails(const ConstView& field);

  /// Any image, stretched so that its brightest value is white.
  Array of_image(const ConstView& image) const;
  /// A field that has each square's first value, so that sparse ground truth stays visible.
  Array shrunk(const ConstView& field) const;
  /// At each square's first ground-truth pixel. Occluded pixels are darker.
  Array of_errors(const ConstView& estimate, const GroundTruth& truth,
                  const OutlierRule& rule) const;

 private:
  struct Pixel {
    std::int64_t x;
    std::int64_t y;
  };

  template <class Visit>
  void for_square(std::int64_t x, std::int64_t y, const Visit& visit) const;
  std::optional<Pixel> first_value(const ConstView& field, std::int64_t x, std::int64_t y) const;

  Pixel image_size_;
  std::int64_t side_;
  std::int64_t width_;
  std::int64_t height_;
};

}  // namespace costvol::cli
