#include "costvol/pictures.h"

#include <set>

#include "costvol/colours.h"
#include "eval/lettering.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

TEST(Legends, APictureRunsFromBlueToRedOverAScale) {
  const std::vector<float> map = {-5, 20, std::nanf("")};
  const Array picture = opencv::draw_disparity({map.data(), {1, 3}}, {-5, 20});
  const auto colour = [&](std::int64_t x, std::int64_t y) {
    const std::uint8_t* const pixel = &picture.at<std::uint8_t>(y, x, 0);
    return std::vector<int>(pixel, pixel + 3);
  };
  EXPECT_GT(colour(0, 0)[2], colour(0, 0)[0] + 50);
  EXPECT_GT(colour(1, 0)[0], colour(1, 0)[2] + 50);
  EXPECT_THAT(colour(2, 0), testing::ElementsAre(0, 0, 0));
  EXPECT_EQ(colour(24, 10), colour(0, 0));
  EXPECT_EQ(colour(picture.shape()[1] - 25, 10), colour(1, 0));
}

TEST(Legends, AFlowPictureHasMiddleburysColoursOverAWheel) {
  const float none = std::nanf("");
  const std::vector<float> flow = {4, 0, 0, 4, -4, 0, 0, -4, 0, 0, 2, 0, 9, 0, none, none};
  const Array picture = opencv::draw_flow({flow.data(), {1, 8, 2}}, 4);
  const auto colour = [&](std::int64_t x, std::int64_t y) {
    const std::uint8_t* const pixel = &picture.at<std::uint8_t>(y, x, 0);
    return std::vector<int>(pixel, pixel + 3);
  };
  const std::vector<int> expected[] = {{255, 0, 0},  {255, 229, 0},   {0, 209, 255},
                                       {88, 0, 255}, {255, 255, 255}, {255, 128, 128},
                                       {191, 0, 0},  {0, 0, 0}};
  for (int x = 0; x < 8; ++x) {
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(colour(x, 0)[c], expected[x][c], 1) << x;
  }
  EXPECT_EQ(colour(38 + 16, 1 + 38), colour(5, 0));
  EXPECT_THAT(error_from([&] {
                opencv::draw_flow({flow.data(), {1, 8, 2}}, 0);
              }),
              HasSubstr("max_flow is 0"));
}

TEST(Legends, APaintedMapIsWithinALevelOfTheScale) {
  std::vector<float> map = {INFINITY, -INFINITY, NAN, 3e38F, -3e38F};
  for (int i = -100; i < 2000; ++i) map.push_back(0.037F * static_cast<float>(i));
  const Array picture = paint_disparity({map.data(), {1, std::ssize(map)}}, {-2, 68});
  for (int x = 0; x < std::ssize(map); ++x) {
    const Rgb exact = disparity_colour((map[x] + 2.0) / 70);
    for (int c = 0; c < 3; ++c) ASSERT_NEAR(picture.at<std::uint8_t>(0, x, c), exact[c], 1) << x;
  }
}

TEST(Legends, EachCharacterHasItsOwnShapeAndStaysInThePicture) {
  std::set<std::vector<std::uint8_t>> shapes;
  const std::string_view characters = " 0123456789abcdefghijklmnopqrstuvwxyz+-.,:;";
  for (const char& character : characters) {
    std::vector<std::uint8_t> pixels(14 * 8 * 3);
    const View picture(pixels.data(), {14, 8, 3});
    eval::draw_text(picture, {&character, 1}, 0, 9, 1);
    shapes.insert(pixels);
    eval::draw_text(picture, {&character, 1}, -4, 20, 4);  // Beyond all four sides.
  }
  EXPECT_EQ(shapes.size(), characters.size());
}

}  // namespace
}  // namespace costvol::test
