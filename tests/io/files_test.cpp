#include "costvol/io.h"

#include <cstring>
#include <limits>

#include "costvol/message.h"
#include "tests/io/file_formats.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

class Io : public FolderTest {
 protected:
  std::string disparity_error(const std::string& bytes) const {
    return error_from<FileError>([&] { read_disparity(write("bad", bytes)); });
  }
  const Context context = Context::cpu(1);
};

TEST_F(Io, PngKeepsEveryKindOfImage) {
  for (int channels = 1; channels <= 4; ++channels) {
    for (const DType dtype : {DType::uint8, DType::uint16}) {
      const Array image = render(13, 7, channels, dtype, [&](int x, int y, int c) {
        return texture(x, y, c) * (dtype == DType::uint8 ? 1 : 257);
      });
      write_png(folder / "image.png", image);
      const Array read = read_image(folder / "image.png");
      ASSERT_EQ(read.dtype(), dtype);
      ASSERT_EQ(read.shape(), image.shape());
      EXPECT_EQ(
          std::memcmp(read.data(), image.data(), element_count(image.shape()) * size_of(dtype)), 0);
    }
  }
}

TEST_F(Io, ReadsPaletteOneBitInterlacedAndDeepPngs) {
  const auto read = [&](const std::string& bytes) { return read_image(write("image", bytes)); };
  EXPECT_THAT(elements_of<std::uint8_t>(
                  read(png_file(2, 1, "\4\3\0\0\0"s, "\0\x10"s, png_chunk("PLTE", "abcdef")))),
              ElementsAre('d', 'e', 'f', 'a', 'b', 'c'));
  EXPECT_THAT(elements_of<std::uint8_t>(read(png_file(3, 1, "\1\0\0\0\0"s, "\0\xA0"s))),
              ElementsAre(255, 0, 255));
  EXPECT_THAT(elements_of<std::uint8_t>(read(png_file(2, 2, "\x08\0\0\0\1"s, "\0\1\0\2\0\3\4"s))),
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(elements_of<std::uint16_t>(read(png_file(1, 1, "\x10\0\0\0\0"s, "\0\x12\x34"s))),
              ElementsAre(0x1234));
}

TEST_F(Io, BadImagesNameTheFileAndTheCause) {
  const auto error_for = [](const fs::path& path) {
    return error_from<FileError>([&] { read_image(path); });
  };
  const std::string png = contents_of(samples_folder() / "Motorcycle/im0.png");
  EXPECT_THAT(error_for(folder / "absent.png"),
              AllOf(HasSubstr("absent.png"), HasSubstr("No such file")));
  EXPECT_THAT(error_for(folder), HasSubstr("Is a directory"));
  EXPECT_THAT(error_for(write("a.png", "")), HasSubstr("a.png: the file is empty"));
  EXPECT_THAT(error_for(write("a.png", "hello")), HasSubstr("a.png: it is not a PNG, JPEG"));
  EXPECT_THAT(error_for(write("a.png", png.substr(0, png.size() / 2))),
              HasSubstr("a.png: damaged PNG: the file ends early"));
  EXPECT_THAT(error_for(write("a.png", png_file(900'000, 900'000, "\x08\0\0\0\0"s, ""))),
              HasSubstr("claims to be 900000x900000"));
  EXPECT_THAT(error_for(write("a.jpg", "\xFF\xD8\xFF")),
              HasSubstr("a.jpg: damaged or unsupported JPEG"));
}

TEST_F(Io, FloatFormatsKeepEveryValue) {
  Grid<float> map(3, 2);
  map.values = {0, -7.125F, kNone, 300.001F, 1e-3F, 5};
  for (const char* name : {"map.pfm", "map.npy", "ma p é.NPY"}) {
    EXPECT_EQ(write_disparity(folder / name, view_of(map)), 0);
    EXPECT_TRUE(same_bits(to_grid(context, read_disparity(folder / name)), map));
  }
  EXPECT_THAT(contents_of(folder / "map.npy"),
              testing::StartsWith(
                  "\x93NUMPY\1\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"s));
}

TEST_F(Io, PfmIsBottomUpWithInfinityForNoValueAndIgnoresTheScalesSize) {
  Grid<float> map(1, 2);
  map.values = {kNone, 2};
  const std::string little = "\0\0\0\x40\0\0\x80\x7F"s;
  EXPECT_EQ(write_disparity(folder / "map.pfm", view_of(map)), 0);
  EXPECT_EQ(contents_of(folder / "map.pfm"), "Pf\n1 2\n-1.0\n" + little);
  for (const std::string& bytes : {"Pf\n1 2\n-0.003922\n" + little, "Pf\r\n1  2\r\n-1\r\n" + little,
                                   "Pf 1 2 1\n\x40\0\0\0\x7F\x80\0\0"s}) {
    EXPECT_TRUE(same_bits(to_grid(context, read_disparity(write("other", bytes))), map));
  }
}

TEST_F(Io, PfmDataAreFoundAfterAnyLineEndEvenIfTheyLookLikeOne) {
  for (const char* header :
       {"Pf\n1 1\n-1\n", "Pf\n1 1\n-1 \n", "Pf\n1\t1\n-1\t\n", "Pf \r\n1 1 \r\n-1.0 \r\n",
        "Pf\r1 1\r-1\r", "Pf\r\r\n1 1\r\r\n-1\r\r\n", "Pf 1 1 -1 ", "Pf 1 1 -1\r\n", "Pf 1 1 -1   ",
        "Pf\n1 1\n-1\n\n", "Pf\n# by hand\n1 1 # size\n-1e0 # little\n"}) {
    for (const char* data : {"abc@", "\nbc@", " \nc@", "\r\nc@", "#\nc@"}) {
      float expected = 0;
      std::memcpy(&expected, data, sizeof expected);
      const std::string bytes = concat(header, data);
      EXPECT_THAT(elements_of(read_disparity(write("map", bytes))), ElementsAre(expected)) << bytes;
    }
  }
  EXPECT_THAT(elements_of(read_disparity(write("map", "Pf\n1 1\n-1\n\0\0\0@\r\n"s))),
              ElementsAre(2));
}

TEST_F(Io, SurplusDataAreAnError) {
  EXPECT_THAT(disparity_error("Pf\n1 1\n-1\n12345678"), HasSubstr("more data than 1x1 float32"));
  EXPECT_THAT(disparity_error("Pf\n1 1\n-1\n\n123\n"), HasSubstr("before or after the data"));
  EXPECT_THAT(disparity_error("Pf\r\n1 1\r\n-1\r\n123"), HasSubstr("3 of 4 bytes"));
  EXPECT_THAT(disparity_error("PIEH\1\0\0\0\1\0\0\0"s + std::string(16, 'x')),
              HasSubstr("more data than 1x1 float32"));
}

TEST_F(Io, ReadsNpyInFortranOrderAndAsBigEndianDoubles) {
  std::string body;
  for (const std::uint32_t high_bits : {0x3FF00000, 0x40000000, 0x40080000, 0x40100000}) {
    body += big_endian(high_bits) + big_endian(0);
  }
  const fs::path path =
      write("map.npy", npy_file("{'shape': (2,2), 'fortran_order': True, 'descr': '>f8'}\n", body));
  EXPECT_THAT(elements_of<float>(read_disparity(path)), ElementsAre(1, 3, 2, 4));
}

TEST_F(Io, KittiPngKeepsZeroAndRefusesToDropAnObstacle) {
  const std::vector<float> map = {0, 1.5F, 255.999F, kNone, -0.5F};
  EXPECT_EQ(write_disparity(folder / "map.png", {map.data(), {1, 5}}), 1);
  for (const float misfit : {256.0F, -1.0F}) {
    EXPECT_THAT(error_from<FileError>(
                    [&] { return write_disparity(folder / "map.png", disparity_of({{misfit}})); }),
                HasSubstr("use .pfm"));
  }
  EXPECT_THAT(elements_of<std::uint16_t>(read_image(folder / "map.png")),
              ElementsAre(1, 384, 65535, 0, 0));
  const Array read = read_disparity(folder / "map.png");
  EXPECT_EQ(read.at<float>(0, 1), 1.5F);
  EXPECT_TRUE(std::isnan(read.at<float>(0, 3)));
}

TEST_F(Io, ConfidencePngSpansSixteenBits) {
  const std::vector<float> map = {0, 0.2F, 1, 1.5F};
  write_confidence(folder / "map.png", {map.data(), {1, 3}});
  EXPECT_THAT(error_from([&] {
                write_confidence(folder / "map.png", {map.data(), {1, 4}});
              }),
              HasSubstr("a value is 1.5"));
  EXPECT_THAT(elements_of<std::uint16_t>(read_image(folder / "map.png")),
              ElementsAre(0, 13107, 65535));
}

TEST_F(Io, BadDisparityFilesNameTheCause) {
  const auto npy = [](const std::string& type, const std::string& shape) {
    return npy_file("{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + "}",
                    "12345678");
  };
  EXPECT_THAT(disparity_error(contents_of(samples_folder() / "Motorcycle/im0.png")),
              HasSubstr("3-channel uint8 PNG"));
  EXPECT_THAT(disparity_error("PF\n1 1\n-1\n123456789012"), HasSubstr("3-channel PFM"));
  EXPECT_THAT(disparity_error("Pf\n2 2\n-1\n1234"), HasSubstr("4 of 16 bytes"));
  EXPECT_THAT(disparity_error("Pf\n-2 2\n-1\n1234"), HasSubstr("claims to be -2x2"));
  EXPECT_THAT(disparity_error("Pf\nx"), HasSubstr("damaged PFM"));
  EXPECT_THAT(disparity_error(npy("<i4", "(1, 2)")), HasSubstr("float32 or float64"));
  EXPECT_THAT(disparity_error(npy("<f4", "(2, 1, 1)")), HasSubstr("(height, width)"));
  EXPECT_THAT(disparity_error(npy("<f4", "(1, 1, 2)")), HasSubstr("a 1x1 flow field, not"));
  const std::string whole = npy("<f4", "(1, 2)");
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT(disparity_error(whole.substr(0, length)), HasSubstr("bad: "));
  }
}

TEST_F(Io, FlowFormatsKeepEveryValueOrRefuse) {
  const Array flow = flow_of({{1.5, -2.25}, {kNone, 3}, {-512, 511.984375}});
  for (const char* name : {"f.flo", "f.npy", "f.png"}) {
    EXPECT_EQ(write_flow(folder / name, flow), 0);
    const Array read = read_flow(folder / name);
    ASSERT_EQ(read.shape(), flow.shape());
    EXPECT_THAT(elements_of(read), ElementsAre(1.5, -2.25, IsNan(), IsNan(), -512, 511.984375));
  }
  EXPECT_THAT(error_from<FileError>([&] {
                return write_flow(folder / "f.png", flow_of({{512, 0}}));
              }),
              HasSubstr("use .flo or .npy"));
  EXPECT_EQ(write_flow(folder / "f.flo", flow_of({{2e9, 0}})), 1);
}

TEST_F(Io, ReadsFlowAsOthersWriteIt) {
  const std::string two = "\0\0\0\x40"s;
  const std::string half = "\0\0\0\x3F"s;
  const std::string flo = "PIEH\2\0\0\0\1\0\0\0"s + two + half + "\xF9\x02\x15\x50" + two;
  EXPECT_THAT(elements_of(read_flow(write("f", flo))), ElementsAre(2, 0.5, IsNan(), IsNan()));
  EXPECT_THAT(elements_of(read_flow(write(
                  "f", "PF\n1 2\n-1\n" + two + two + "\0\0\0\0"s + half + two + "\0\0\0\0"s))),
              ElementsAre(0.5, 2, 2, 2));
  for (std::size_t length = 0; length < flo.size(); ++length) {
    EXPECT_THROW(read_flow(write("f", flo.substr(0, length))), FileError);
  }
  EXPECT_THAT(
      error_from<FileError>([&] { read_flow(samples_folder() / "Motorcycle/disp0GT.pfm"); }),
      HasSubstr("a 741x500 disparity map, not a flow field"));
}

TEST_F(Io, AMaskIsWhatIsNotZeroUnlessItIsMiddleburys) {
  const auto read = [&](const Array& image) {
    write_png(folder / "mask.png", image);
    return elements_of<std::uint8_t>(read_mask(folder / "mask.png"));
  };
  EXPECT_THAT(read(mask_of({{0, 128, 255}})), ElementsAre(0, 0, 1));
  EXPECT_THAT(read(mask_of({{0, 128, 1}})), ElementsAre(0, 1, 1));
  EXPECT_THAT(read(array_of<std::uint16_t>({{0, 0, 0, 9, 0, 300, 0, 0}}, {1, 2, 4})),
              ElementsAre(0, 1));
}

TEST_F(Io, WritingReplacesALinksTargetAndLeavesNothingElse) {
  const fs::path target = write("target.pfm", "old");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(target, folder / "link.pfm");
  check_writable(folder / "link.pfm");
  check_writable(folder / "new.pfm");
  EXPECT_EQ(contents_of(target), "old");
  Grid<float> map(2, 2, 3);
  EXPECT_EQ(write_disparity(folder / "link.pfm", view_of(map)), 0);
  EXPECT_TRUE(same_bits(to_grid(context, read_disparity(target)), map));
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(file_count(), 2);
  EXPECT_THAT(error_from<FileError>([&] { check_writable(folder); }), HasSubstr("it is a folder"));
  EXPECT_THAT(error_from<FileError>([&] { check_writable(folder / "absent/map.pfm"); }),
              HasSubstr("No such file"));
}

}  // namespace
}  // namespace costvol::test
