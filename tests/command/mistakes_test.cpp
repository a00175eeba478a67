// Slips on the command line, and pairs that would give a wrong result.
#include "core/message.h"
#include "tests/command/command.h"
#include "tests/io/file_formats.h"

namespace costvol::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Mistakes : public Command {
 protected:
  void write_view(const char* name, int width, int height,
                  const std::function<double(int, int, int)>& value_at) const {
    write_png(folder / name, render(width, height, 3, DType::uint8, value_at));
  }
};

TEST_F(Mistakes, AForgottenValueCostsNoImage) {
  const std::string original = contents_of(folder / "left.png");
  for (const std::string slip :
       {"-o d.pfm --confidence left.png right.png", "-o left.png right.png"}) {
    EXPECT_THAT(refusal("disparity " + slip), HasSubstr("--side-by-side"));
    EXPECT_THAT(refusal("disparity --side-by-side " + slip), HasSubstr("a camera's image"));
  }
  EXPECT_EQ(contents_of(folder / "left.png"), original);
}

TEST_F(Mistakes, ALoneFrameIsSplitAsItsFlagsSay) {
  ASSERT_EQ(run("disparity left.png right.png -o two.pfm").status, 0);
  for (const int across : {1, 2}) {
    for (const bool is_right_first : {false, true}) {
      write_view("both.png", 240 * across, 300 / across, [&](int x, int y, int c) {
        const bool is_left = (x < 240 && y < 150) != is_right_first;
        return (is_left ? pair.left : pair.right).number(y % 150, x % 240, c);
      });
      report_of(concat("disparity both.png -o one.pfm ",
                       across == 2 ? "--side-by-side" : "--top-bottom",
                       is_right_first ? " --right-first" : ""));
      EXPECT_TRUE(same_bits(map_in("one.pfm"), map_in("two.pfm")));
    }
  }
}

TEST_F(Mistakes, AFileThatSaysItIsAPairNeedsNoFlag) {
  write("pair.MPO", mpo_file(to_jpeg(pair.left, 95), to_jpeg(pair.right, 95)));
  report_of("disparity pair.MPO -o d.pfm");
  EXPECT_NEAR(map_in("d.pfm")(120, 75), kBoxDisparity, 0.2);
}

TEST_F(Mistakes, AHopelessPairIsRefusedWithOrWithoutARange) {
  write_png(folder / "high.png", pair.left.slice(0, 20, 150));
  write_png(folder / "low.png", pair.right.slice(0, 0, 130));
  write_view("other.png", 240, 150, [](int x, int y, int c) { return texture(x, y, 40 + c); });
  for (const auto& [images, cause] : {std::pair{"right.png left.png", "swapped"},
                                      {"high.png low.png", "rectified"},
                                      {"left.png other.png", "different scenes"}}) {
    for (const char* range : {"", " --max-disparity 31"}) {
      const std::string line = concat("disparity ", images, range, " -o old.pfm");
      EXPECT_THAT(refusal(line), AllOf(HasSubstr(cause), HasSubstr("set --force")));
      EXPECT_EQ(run(line + " --force").status, 0);
    }
  }
}

TEST_F(Mistakes, NamesAnExifRotation) {
  for (const auto& [name, image] : {std::pair{"a.jpg", pair.left}, {"b.jpg", pair.right}}) {
    const Array lying = render(150, 240, 3, DType::uint8, [&image = image](int x, int y, int c) {
      return image.number(x, 239 - y, c);
    });
    write(name, with_exif_orientation(to_jpeg(lying, 95), 6));
  }
  EXPECT_THAT(refusal("disparity a.jpg b.jpg -o old.pfm"),
              HasSubstr("a.jpg has an EXIF rotation of 90 degrees"));
}

TEST_F(Mistakes, AMosaicNeedsItsPattern) {
  const Pair colour = motorcycle_pair();
  write_png(folder / "a.png", mosaic_of(colour.left, BayerPattern::grbg));
  write_png(folder / "b.png", mosaic_of(colour.right, BayerPattern::grbg));
  EXPECT_THAT(refusal("disparity a.png b.png -o old.pfm"), HasSubstr("set --bayer"));
  EXPECT_GT(report_of("disparity a.png b.png -o d.pfm --bayer grbg --preset fast").at("density"),
            0.8);
}

TEST_F(Mistakes, APngNeverDropsTheNearestObstacle) {
  const Pair near = shifted_pair(700, 40, 260, 4);
  write_png(folder / "a.png", near.left);
  write_png(folder / "b.png", near.right);
  EXPECT_THAT(refusal("disparity a.png b.png -o d.png"), HasSubstr("use .pfm"));
}

}  // namespace
}  // namespace costvol::test
