#include "costvol/opencv.h"

#include "costvol/io.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;
using OpenCv = FolderTest;

Array gentle_colours() {
  return render(64, 48, 3, DType::uint8,
                [](int x, int y, int c) { return 80 * c + x / 2 + y / 2; });
}

TEST_F(OpenCv, EveryFormatComesBackAsRgb) {
  const Array image = gentle_colours();
  for (const std::string name : {"a.png", "a.TIF", "a.bmp", "a.ppm", "a.jpg"}) {
    if (name == "a.TIF" && COSTVOL_WITH_TIFF == 0) continue;
    opencv::write_picture(folder / name, image);
    const Array read = opencv::read_image(folder / name);
    ASSERT_EQ(read.shape(), image.shape());
    for (int c = 0; c < 3; ++c) {
      EXPECT_NEAR(read.at<std::uint8_t>(20, 30, c), image.at<std::uint8_t>(20, 30, c),
                  name == "a.jpg" ? 3 : 0)
          << name;
    }
  }
  EXPECT_EQ(
      opencv::read_image(write("deep.pgm", "P5 1 1 4095\n\x0F\x12")).at<std::uint16_t>(0, 0, 0),
      0x0F12);
}

TEST_F(OpenCv, OnlyAFormatThatItReadsIsCalledDamaged) {
  using namespace std::string_literals;
  const auto refusal = [&](const std::string& bytes) {
    return error_from<FileError>([&] { opencv::read_image(write("image", bytes)); });
  };
  EXPECT_THAT(refusal("\0\0\0\x10"s + "ftypheic\0\0\0\0"s), HasSubstr("its format is HEIC"));
  EXPECT_THAT(refusal("II*\0\x08\0\0\0\1\0\x12\xC6"s), HasSubstr("its format is DNG"));
  EXPECT_THAT(refusal("P2 2 2 255\n1 "), HasSubstr("damaged or unsupported plain PGM"));
  EXPECT_THAT(refusal("hello"), HasSubstr("it is not an image of any format"));
}

TEST_F(OpenCv, ATruncatedJpegIsAnError) {
  opencv::write_picture(folder / "whole.jpg", motorcycle_pair().left);
  const std::string bytes = contents_of(folder / "whole.jpg");
  const auto path = write("half.jpg", bytes.substr(0, bytes.size() / 2));
  EXPECT_THAT(error_from<FileError>([&] { opencv::read_image(path); }), HasSubstr("Premature end"));
}

}  // namespace
}  // namespace costvol::test
