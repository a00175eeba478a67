// Which images the core reads, and what it says of the others.
#include "io/image_formats.h"

#include <sys/stat.h>

#include "costvol/message.h"
#include "tests/io/file_formats.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ImageFormats : public FolderTest {
 protected:
  Array read(const std::string& bytes) const { return read_image(write("image", bytes)); }
  std::string refusal(const std::string& bytes) const {
    return error_from<FileError>([&] { read(bytes); });
  }
  const std::string jpeg = to_jpeg(
      render(24, 16, 3, DType::uint8, [](int x, int y, int c) { return texture(x, y, c); }), 90);
};

TEST_F(ImageFormats, ABaselineJpegMayHaveZerosInItsScanHeader) {
  std::string zeroed = jpeg;
  zeroed.replace(zeroed.find("\xFF\xDA") + 11, 3, "\0\0\0"s);
  ASSERT_NE(zeroed, jpeg);
  EXPECT_EQ(elements_of<std::uint8_t>(read(zeroed)), elements_of<std::uint8_t>(read(jpeg)));
}

TEST_F(ImageFormats, OtherKindsOfJpegAreNamed) {
  const std::size_t frame = jpeg.find("\xFF\xC0");
  const auto changed = [&](std::size_t at, std::size_t count, const std::string& bytes) {
    return std::string(jpeg).replace(frame + at, count, bytes);
  };
  const std::pair<std::string, const char*> cases[] = {
      {changed(1, 4, "\xC1\0\x11\x0C"s), "12-bit JPEG"},
      {changed(1, 1, "\xC5"), "hierarchical JPEG"},
      {changed(1, 1, "\xF7"), "JPEG-LS"},
      {changed(3, 7, "\x14\x08\0\x10\0\x18\4\4\x11\0"s), "CMYK JPEG"}};
  for (const auto& [bytes, name] : cases) {
    EXPECT_THAT(refusal(bytes), AllOf(HasSubstr(name), Not(HasSubstr("damaged"))));
  }
}

TEST_F(ImageFormats, AFormatThatTheCoreLacksIsNamed) {
  const std::pair<std::string, const char*> cases[] = {
      {tiff_file(1, 1, "x"), "TIFF"},
      {bmp_file(4, 1, "abcd"), "BMP"},
      {"RIFF\4\0\0\0WEBPVP8L"s, "WebP"},
      {"RIFF\4\0\0\0WEBPVP8X\x0A\0\0\0\2"s, "animated WebP"},
      {"GIF89a\1\0\1\0"s, "GIF"},
      {"\0\0\0\x18"s + "ftypheic\0\0\0\0mif1heic"s, "HEIC"},
      {"\0\0\0\x18"s + "ftypmif1\0\0\0\0mif1avif"s, "AVIF"},
      {"\xFF\x0A\xFA", "JPEG XL"},
      {"MM\0*\0\0\0\x08\0\1\xC6\x12\0\1\0\0\0\4\1\4\0\0"s, "DNG"},
      {std::string(128, '\0') + "DICM", "DICOM"}};
  for (const auto& [bytes, name] : cases) {
    EXPECT_THAT(refusal(bytes), HasSubstr(concat("its format is ", name, ";")));
    EXPECT_TRUE(io::looks_like_image(folder / "image")) << name;
  }
}

TEST_F(ImageFormats, OtherFilesDoNotLookLikeImages) {
  EXPECT_TRUE(io::looks_like_image(write("frame.txt", jpeg)));
  for (const std::string& bytes :
       {""s, "P2: 7.2e+02 0"s, "BMW drive, second run"s, "PF notes"s, "\0\0\0\x18"s + "ftypisom"}) {
    EXPECT_FALSE(io::looks_like_image(write("a.png", bytes))) << bytes;
  }
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  for (const char* name : {"pipe", "absent", "."})
    EXPECT_FALSE(io::looks_like_image(folder / name));
}

TEST_F(ImageFormats, PgmAndPpmKeepTheirLevelsAfterAnyLineEnd) {
  for (const char* header : {"P5 2 1 1023\n", "P5\r\n2 1\r\n1023\r\n", "P5\n#a\n2 1\n1023 \n"}) {
    EXPECT_THAT(elements_of<std::uint16_t>(read(header + "\3\xFF\0\x0A"s)), ElementsAre(1023, 10));
  }
  EXPECT_THAT(elements_of<std::uint8_t>(read("P6 1 1 255 \n\2\3")), ElementsAre(10, 2, 3));
  EXPECT_THAT(elements_of<std::uint8_t>(read("P5 3 1 15\n\0\5\x0F"s)), ElementsAre(0, 85, 255));
  EXPECT_THAT(refusal("P5 2 1 255\nx"), HasSubstr("1 of 2 bytes"));
  EXPECT_THAT(refusal("P5 1 1 65536\nxx"), HasSubstr("from 1 to 65535"));
}

TEST_F(ImageFormats, PamComesAsRgb) {
  const std::string pam =
      "P7\nWIDTH 1\nHEIGHT 1\nDEPTH 3\nMAXVAL 255\nTUPLTYPE RGB\nENDHDR\n\1\2\3";
  EXPECT_THAT(elements_of<std::uint8_t>(read(pam)), ElementsAre(1, 2, 3));
  for (std::size_t length = 0; length < pam.size(); ++length) {
    EXPECT_THROW(read(pam.substr(0, length)), FileError);
  }
}

TEST_F(ImageFormats, APfmImageIsNotDividedByItsScale) {
  const std::string values = "\0\0\0\x3F\0\0\0\x40\0\0\x80\x40"s;
  const Array grey = read("Pf\n1 3\n-0.003922\n" + values);
  EXPECT_EQ(grey.shape(), Dims({3, 1, 1}));
  EXPECT_THAT(elements_of(grey), ElementsAre(4, 2, 0.5));
  EXPECT_THAT(elements_of(read("PF\n1 1\n-255\n" + values)), ElementsAre(0.5, 2, 4));
}

}  // namespace
}  // namespace costvol::test
