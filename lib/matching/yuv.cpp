#include "costvol/yuv.h"

#include "core/message.h"
#include "core/view_checks.h"
#include "costvol/names.h"
#include "kernels/common/yuv.h"
#include "matching/checks.h"

namespace costvol {
namespace {

bool is_planar(YuvFormat format) { return format == YuvFormat::nv12 || format == YuvFormat::nv21; }

YuvArgs yuv_args(const ConstView& yuv, YuvFormat format, const View& rgb) {
  const auto* const bytes = static_cast<const std::uint8_t*>(yuv.data());
  const Dims& strides = yuv.strides();
  const std::int64_t second = is_planar(format) ? rgb.shape()[0] * strides[0] : strides[2];
  const bool starts_with_luma = format != YuvFormat::uyvy;
  const std::uint8_t* const chroma = bytes + (starts_with_luma ? second : 0);
  YuvArgs args{{bytes + (starts_with_luma ? 0 : second), strides[0], strides[1]},
               {chroma, strides[0], 2 * strides[1]},
               {chroma + strides[1], strides[0], 2 * strides[1]},
               is_planar(format) ? 2 : 1,
               as_source_image(rgb)};
  if (format == YuvFormat::nv21) std::swap(args.u, args.v);
  return args;
}

}  // namespace

Dims rgb_shape(const ConstView& yuv, YuvFormat format) {
  if (format < YuvFormat::yuyv || format > YuvFormat::nv21)
    fail("yuv is ", static_cast<int>(format), "; it must be a YuvFormat");
  const Dims& shape = yuv.shape();
  const bool is_image = yuv.dtype() == DType::uint8 && (shape.rank() == 2 || shape.rank() == 3);
  const std::int64_t channels = shape.rank() == 3 ? shape[2] : 1;
  const bool fits = is_planar(format) ? channels == 1 && shape[0] % 3 == 0 : channels == 2;
  if (!is_image || !fits || shape[1] % 2 != 0) {
    fail(name_of(format), ": an image is ", to_string(yuv.dtype()), " ", to_string(shape),
         "; it must be uint8 ",
         is_planar(format) ? "(1.5 height, width), with an even height and width"
                           : "(height, width, 2), with an even width");
  }
  return {is_planar(format) ? shape[0] / 3 * 2 : shape[0], shape[1], 3};
}

void yuv_to_rgb(const Context& context, const ConstView& yuv, YuvFormat format, const View& rgb) {
  const Dims shape = rgb_shape(yuv, format);
  matching::check_field(context, {"yuv_to_rgb: rgb", rgb}, DType::uint8, shape);
  matching::check_pair("yuv_to_rgb", context, {"yuv", yuv.slice(0, 0, shape[0])}, {"rgb", rgb});
  matching::check_separate({{"yuv_to_rgb: rgb", rgb}}, {{"the image", yuv}});
  with_backend(context, yuv.device(),
               [&](const auto& backend) { convert_yuv(backend, yuv_args(yuv, format, rgb)); });
}

Array rgb_of(const Context& context, const ConstView& yuv, YuvFormat format) {
  Array rgb(DType::uint8, rgb_shape(yuv, format), yuv.device());
  yuv_to_rgb(context, yuv, format, rgb);
  return rgb;
}

}  // namespace costvol
