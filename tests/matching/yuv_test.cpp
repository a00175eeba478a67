// YUV as drivers deliver it.
#include "costvol/yuv.h"

#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/mirrored.h"

namespace costvol::test {
namespace {

using Yuv = BackendTest;

TEST_P(Yuv, EachFormatGivesTheColoursOfBt601) {
  const auto sample = [](int x, int y, int plane) {
    return (x * 37 + y * 101) * (plane + 1) % 256;
  };
  for (const YuvFormat format :
       {YuvFormat::yuyv, YuvFormat::uyvy, YuvFormat::nv12, YuvFormat::nv21}) {
    const bool is_planar = format == YuvFormat::nv12 || format == YuvFormat::nv21;
    for (const int width : {2, 530}) {
      const Array padded = yuv_image(format, {width + 6, 4}, sample);
      const Mirrored yuv(context, padded.slice(1, 0, width));
      const Array rgb = moved_to(context, rgb_of(context, yuv.view(), format), Device::cpu());
      ASSERT_EQ(rgb.shape(), Dims({4, width, 3}));
      for (int i = 0; i < 4 * width; ++i) {
        const int x = i % width;
        const int y = i / width;
        const double luma = (sample(x, y, 0) - 16) / 219.0;
        const double blue = luma + 1.772 * (sample(x / 2, is_planar ? y / 2 : y, 1) - 128) / 224;
        const double red = luma + 1.402 * (sample(x / 2, is_planar ? y / 2 : y, 2) - 128) / 224;
        const double expected[] = {red, (luma - 0.299 * red - 0.114 * blue) / 0.587, blue};
        for (int c = 0; c < 3; ++c)
          ASSERT_NEAR(rgb.number(y, x, c), 255 * std::clamp(expected[c], 0.0, 1.0), 0.52)
              << x << " " << y;
      }

      const Array planes(DType::uint8, {3, 4, width}, context.device());
      const View planar(planes.data(), DType::uint8, rgb.shape(), {width, 1, 4L * width},
                        context.device());
      yuv_to_rgb(context, yuv.view(), format, planar);
      EXPECT_TRUE(bytes_of(context, planar) == bytes_of(context, rgb));
    }
  }
}

COSTVOL_RUN_ON(Yuv, all_backends());

TEST(YuvErrors, SayWhatShapeIsNeeded) {
  const auto error_for = [](DType dtype, const Dims& shape, YuvFormat format) {
    return error_from([&] { rgb_of(Context::cpu(1), Array(dtype, shape), format); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_for(DType::uint8, {4, 4}, YuvFormat::nv12), HasSubstr("(1.5 height, width)"));
  EXPECT_THAT(error_for(DType::uint16, {6, 4}, YuvFormat::nv12), HasSubstr("must be uint8"));
  EXPECT_THAT(error_for(DType::uint8, {4, 5, 2}, YuvFormat::yuyv), HasSubstr("even width"));
  EXPECT_THAT(error_for(DType::uint8, {4, 4, 3}, YuvFormat::uyvy), HasSubstr("(height, width, 2)"));
}

}  // namespace
}  // namespace costvol::test
