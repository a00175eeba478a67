// How a camera's images hold their colours, if not as plain channels.
#pragma once

#include <optional>

#include "core/message.h"
#include "costvol/bayer.h"
#include "costvol/yuv.h"

namespace costvol::matching {

class RawFormat {
 public:
  RawFormat(std::optional<BayerPattern> bayer, std::optional<YuvFormat> yuv)
      : bayer_(bayer), yuv_(yuv) {
    if (bayer && yuv) fail("bayer and yuv are both set; an image has one format");
  }

  /// False for plain images, which the methods that convert do not take.
  explicit operator bool() const { return bayer_ || yuv_; }

  /// Of the picture that `image` holds.
  Dims shape_of(const ConstView& image) const {
    if (yuv_) return rgb_shape(image, *yuv_);
    return bayer_ ? Dims{image.shape()[0], image.shape()[1], 3} : image.shape();
  }

  void convert(const Context& context, const ConstView& image, const View& rgb) const {
    if (yuv_) yuv_to_rgb(context, image, *yuv_, rgb);
    if (bayer_) demosaic(context, image, *bayer_, rgb);
  }

  Array converted(const Context& context, const ConstView& image) const {
    return bayer_ ? demosaiced(context, image, *bayer_)
                  : rgb_of(context, image, yuv_.value_or(YuvFormat{}));
  }

 private:
  std::optional<BayerPattern> bayer_;
  std::optional<YuvFormat> yuv_;
};

}  // namespace costvol::matching
