// The command on images as people have them, and on files and limits that are against it.
#include "core/message.h"
#include "io/codecs.h"
#include "tests/command/command.h"
#include "tests/io/file_formats.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

constexpr int kWidth = 96;
constexpr int kHeight = 40;
constexpr bool kHasOpenCv = COSTVOL_WITH_OPENCV != 0;
constexpr bool kHasTiff = COSTVOL_WITH_TIFF != 0;

// One grey picture, in each encoding.
struct Picture {
  Array grey;

  int level(int x, int y) const { return grey.at<std::uint8_t>(y, x); }
  std::string pixels() const { return {&grey.at<char>(0), std::size_t{kWidth} * kHeight}; }

  std::string png(int channels = 1, DType dtype = DType::uint8) const {
    const int scale = dtype == DType::uint8 ? 1 : 257;
    return io::encode_png(render(kWidth, kHeight, channels, dtype, [&](int x, int y, int c) {
      const bool is_alpha = channels % 2 == 0 && c == channels - 1;
      return is_alpha ? x : scale * level(x, y);
    }));
  }

  std::string palette_png() const {
    std::string palette;
    for (int index = 0; index < 256; ++index) palette.append(3, static_cast<char>(255 - index));
    std::string rows;
    for (int y = 0; y < kHeight; ++y) {
      rows += '\0';
      for (int x = 0; x < kWidth; ++x) rows += static_cast<char>(255 - level(x, y));
    }
    return png_file(kWidth, kHeight, "\x08\3\0\0\0"s, rows,
                    png_chunk("PLTE", palette) + png_chunk("tRNS", "\1\2\3"));
  }

  std::string interlaced_png() const {
    constexpr int kPasses[7][4] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                   {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    std::string rows;
    for (const auto& [left, top, step_x, step_y] : kPasses) {
      for (int y = top; y < kHeight; y += step_y) {
        rows += '\0';
        for (int x = left; x < kWidth; x += step_x) rows += static_cast<char>(level(x, y));
      }
    }
    return png_file(kWidth, kHeight, "\x08\0\0\0\1"s, rows);
  }

  std::string jpeg() const {
    return io::encode_jpeg(
        render(kWidth, kHeight, 3, DType::uint8, [&](int x, int y, int) { return level(x, y); }),
        100);
  }
  std::string pgm() const {
    return concat("P5\n# note\n", kWidth, " ", kHeight, "\n255\n", pixels());
  }
  std::string bmp() const { return bmp_file(kWidth, kHeight, pixels()); }
  std::string tiff() const { return tiff_file(kWidth, kHeight, pixels()); }
};

class Input : public Command {
 protected:
  // Disparity and flow, as their files' bytes.
  std::string results_for(const std::string& extension, const std::string& left_bytes,
                          const std::string& right_bytes, const std::string& options = "") const {
    write("links é " + extension, left_bytes);
    write("右 " + extension, right_bytes);
    const std::string images = concat(" 'links é ", extension, "' '右 ", extension, "' ", options);
    for (const std::string& line :
         {"disparity -o 'd Ω.PFM'" + images, "flow --preset fast -o f.FLO" + images}) {
      const Outcome outcome = run(line);
      EXPECT_EQ(outcome.status, 0) << outcome.errors;
    }
    return contents_of(folder / "d Ω.PFM") + contents_of(folder / "f.FLO");
  }

  const Picture left{shifted_pair(kWidth, kHeight, 5).left};
  const Picture right{shifted_pair(kWidth, kHeight, 5).right};
};

TEST_F(Input, OrdinaryImagesGiveTheResultOfThePlainOne) {
  const std::string plain = results_for(".png", left.png(), right.png());
  EXPECT_NEAR(map_in("d Ω.PFM")(48, 20), 5, 0.1);
  const std::string deep = right.png(1, DType::uint16);
  EXPECT_TRUE(results_for(".PNG", left.palette_png(), right.interlaced_png()) == plain);
  EXPECT_TRUE(results_for(".png", left.png(2), right.png(4, DType::uint16)) == plain);
  EXPECT_TRUE(results_for(".png", left.png(), right.png(3), "--check") == plain);
  EXPECT_TRUE(results_for(".png", left.png(), deep) == plain);
  EXPECT_TRUE(results_for(".png", left.png(), deep, "--white-level 65535") == plain);
  EXPECT_TRUE(results_for(".Pgm", left.pgm(), right.pgm()) == plain);
  if (kHasOpenCv) {
    EXPECT_TRUE(results_for(".BMP", left.bmp(), right.bmp()) == plain);
  }
  if (kHasTiff) {
    EXPECT_TRUE(results_for(".TIF", left.tiff(), right.tiff()) == plain);
  }
  results_for(".JPG", left.jpeg(), right.jpeg());
  EXPECT_GT(share_near(map_in("d Ω.PFM"), 5, 0.2, 5, kWidth), 0.99);
}

TEST_F(Input, ExifRotationIsIgnored) {
  const std::string exif = "Exif\0\0"s + tiff_file(kWidth, kHeight, "", 6);
  const auto turned = [&](const Picture& picture) {
    return picture.jpeg().insert(2, "\xFF\xE1" + big_endian(exif.size() + 2).substr(2) + exif);
  };
  EXPECT_TRUE(results_for(".jpg", turned(left), turned(right)) ==
              results_for(".jpg", left.jpeg(), right.jpeg()));
}

TEST_F(Input, MayComeThroughAPipe) {
  write("a.pfm", "Pf\n200 100\n-1\n" + std::string(80'000, '\0'));
  ASSERT_EQ(run("convert pipe b.pfm", "mkfifo pipe && (cat a.pfm >pipe &)").status, 0);
  EXPECT_EQ(map_in("b.pfm")(199, 99), 0);
  EXPECT_THAT(refusal("convert pipe old.pfm", "(head -c 70014 a.pfm >pipe &)"),
              HasSubstr("70000 of 80000 bytes"));
  EXPECT_THAT(refusal("convert pipe old.pfm", "(cat a.pfm a.pfm >pipe &)"),
              HasSubstr("more data than 200x100"));
  if (!kHasTiff) return;
  write("a.tif", tiff_file(400, 200, std::string(80'000, 'x')));
  EXPECT_EQ(run("ssim tiff a.tif", "mkfifo tiff && (cat a.tif >tiff &)").status, 0);
}

TEST_F(Input, ATruncatedImageIsAnError) {
  for (const std::string& whole :
       {left.png(), left.interlaced_png(), left.jpeg(), left.pgm(), left.bmp(), left.tiff()}) {
    for (const std::size_t length :
         {std::size_t{0}, std::size_t{20}, whole.size() / 2, whole.size() - 3}) {
      write("cut", whole.substr(0, length));
      EXPECT_THAT(refusal("flow cut cut -o f.flo"), HasSubstr("error: cut: "))
          << whole.substr(0, 2) << length;
    }
  }
}

TEST_F(Input, TheWrongKindOfFileIsNamed) {
  ASSERT_EQ(run("disparity left.png right.png -o d.pfm --preset fast").status, 0);
  ASSERT_EQ(run("flow left.png right.png -o f.flo --preset fast").status, 0);
  EXPECT_THAT(refusal("score d.pfm left.png"), HasSubstr("left.png: it is a 3-channel uint8 PNG"));
  EXPECT_THAT(refusal("score f.flo d.pfm"), HasSubstr("f.flo is a 240x150 flow field and d.pfm"));
  EXPECT_THAT(refusal("flow left.png right.png -o g.flo --initial d.pfm"),
              HasSubstr("not a flow field"));
  EXPECT_THAT(refusal("disparity f.flo right.png -o old.pfm"), HasSubstr("f.flo: it is not"));
  EXPECT_THAT(refusal("eval stereo absent"), HasSubstr("absent: "));
  EXPECT_THAT(refusal("convert d.pfm d.pfm"), HasSubstr("would overwrite an input"));
  EXPECT_THAT(refusal("score d.pfm d.pfm >/dev/full"),
              HasSubstr("cannot write to standard output"));
}

// Sanitizers reserve terabytes.
std::string memory_limit(int megabytes) {
  return COSTVOL_SANITIZED
             ? "true"
             : concat("export OPENBLAS_NUM_THREADS=1 && ulimit -d ", 1000 * megabytes);
}

TEST_F(Input, AHugeClaimIsRefusedBeforeTheFileIsRead) {
  constexpr int kSide = 65'000;
  const auto refusal_of = [&](const char* arguments, const std::string& header) {
    fs::resize_file(write("huge", header), std::int64_t{8} << 30);  // It takes no space.
    return refusal(arguments, memory_limit(200));
  };
  std::string jpeg = left.jpeg();
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, big_endian(kSide * 0x10001ULL));
  std::vector<std::string> images = {png_file(kSide, kSide, "\x08\0\0\0\0"s, ""), jpeg,
                                     "P5 65000 65000 255\n"};
  if (kHasOpenCv) images.push_back(bmp_file(kSide, kSide, ""));
  if (kHasTiff) images.push_back(tiff_file(kSide, kSide, ""));
  for (const std::string& header : images) {
    EXPECT_THAT(refusal_of("ssim huge huge", header),
                AllOf(HasSubstr("huge: it claims"), HasSubstr("1073741824 in all")));
  }
  for (const std::string& header :
       {"Pf 65000 65000 -1\n"s, "Pf 4294967296 4294967296 -1\n"s,
        "PIEH" + little_endian(kSide) + little_endian(kSide), "PIEH" + little_endian(-1, 8),
        npy_file("{'descr': '<f8', 'fortran_order': False, 'shape': (9223372036854775807, 2)}",
                 "")}) {
    EXPECT_THAT(refusal_of("convert huge old.pfm", header), HasSubstr("huge: it claims"));
  }
  EXPECT_THAT(refusal_of("disparity left.png right.png -o old.pfm --calib huge", "cam0="),
              HasSubstr("huge: the file is larger than 4.0 MiB"));
  fs::resize_file(folder / "huge", kMaxFileBytes + 1);
  EXPECT_THAT(refusal("convert huge old.pfm"), HasSubstr("larger than 32768.0 MiB"));
}

TEST_F(Input, AShortFileGetsNoMemoryForWhatItClaims) {
  for (const std::string& bytes :
       {png_file(30'000, 30'000, "\x10\0\0\0\0"s, ""), "Pf 30000 30000 -1\n1234"s}) {
    write("short", bytes);
    EXPECT_THAT(refusal("convert short old.pfm", memory_limit(200)), HasSubstr("ends early"));
  }
}

TEST_F(Input, AMatcherThatLacksMemoryNamesItsLimit) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "a sanitizer cannot run under a memory limit";
  write_png(folder / "large.png", render(1000, 500, 1, DType::uint8,
                                         [](int x, int y, int) { return (x ^ y) / 2 % 256; }));
  EXPECT_THAT(
      refusal(
          "disparity large.png large.png -o old.pfm --max-disparity 999 --device cpu --threads 2",
          memory_limit(300)),
      HasSubstr("MiB were needed; to go on, set --memory-limit"));
}

TEST_F(Input, RunningOutOfMemorySaysHowMuchWasNeeded) {
  if (COSTVOL_SANITIZED) GTEST_SKIP() << "a sanitizer cannot run under a memory limit";
  write_png(folder / "large.png", render(3000, 2000, 1, DType::uint8,
                                         [](int x, int y, int) { return (x ^ y) / 2 % 256; }));
  const std::string picture = kHasOpenCv ? " --picture p.bmp" : "";
  // Each limit fails at a later allocation, until the run succeeds.
  const std::string line =
      "disparity large.png large.png -o d.pfm --preset fast --max-disparity 3 --device cpu "
      "--force --threads 2 --memory-limit 16MiB --confidence c.npy" +
      picture;
  int failures = 0;
  for (Outcome outcome; (outcome = run(line, memory_limit(80 + 22 * failures))).status != 0;
       ++failures) {
    ASSERT_THAT(
        outcome.errors,
        testing::MatchesRegex("costvol: error: [^\n]*out of memory on cpu: [^\n]*[0-9][^\n]*\n"));
    ASSERT_FALSE(fs::exists(folder / "d.pfm"));
    ASSERT_LT(failures, 50);
  }
  EXPECT_GT(failures, 2);
}

}  // namespace
}  // namespace costvol::test
