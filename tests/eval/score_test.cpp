// The scoring rules, on fields that are small enough to work out on paper.
#include "costvol/score.h"

#include "tests/support/expect.h"
#include "tests/support/fields.h"

namespace costvol::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Score, FillsDisparityAsTheDevkitDoes) {
  const Array estimate = disparity_of({{kNone, kNone, kNone, kNone, kNone},
                                       {kNone, 50, kNone, 10, kNone},
                                       {kNone, kNone, kNone, kNone, kNone},
                                       {7, kNone, HUGE_VALF, 9, 8},
                                       {kNone, kNone, kNone, kNone, kNone}});
  EXPECT_THAT(elements_of(fill_like_kitti(estimate)),
              ElementsAre(50, 50, 10, 10, 10, 50, 50, 10, 10, 10, -1, -1, -1, -1, -1, 7, 7, 7, 9, 8,
                          7, 7, 7, 9, 8));
  EXPECT_THAT(elements_of(fill_like_kitti(disparity_of({{kNone}}))), ElementsAre(-1));
}

TEST(Score, FillsEachComponentOfFlowOnItsOwn) {
  const Array estimate = flow_of({{5, -1, kNone, kNone, -2, 4},
                                  {kNone, 1, 1, kNone, kNone, kNone},
                                  {kNone, kNone, 3, 6, kNone, kNone}});
  EXPECT_THAT(elements_of(fill_like_kitti(estimate)),
              ElementsAre(5, -1, -2, -1, -2, 4, 0, 0, 0, 0, 0, 0, 3, 6, 3, 6, 3, 6));
}

TEST(Score, AnOutlierIsAboveBothLimits) {
  // The errors are 3, 3.5, 5, 5.5 and, after filling, 20.
  const Array estimate = disparity_of({{13, 13.5, 105, 105.5, kNone, 120, 1}});
  const Array truth = disparity_of({{10, 10, 100, 100, 85.5, kNone, HUGE_VALF}});
  const Score result = score(estimate, truth);
  EXPECT_EQ(result.pixels, 5);
  EXPECT_EQ(result.outliers, 3);
  EXPECT_EQ(result.outlier_percent(), 60);
  EXPECT_DOUBLE_EQ(result.epe(), 7.4);
  EXPECT_EQ(result.estimated.outliers, 2);
  EXPECT_EQ(result.estimated.epe(), 4.25);
  EXPECT_EQ(result.density(), 0.8);
  EXPECT_EQ(score(estimate, truth, {3, 0}).outliers, 4);
}

TEST(Score, FlowCountsByLength) {
  // Each error is 5 px: 10 % of the first truth, and 5 % of the second.
  const Score result = score(flow_of({{33, 44, 57, -84}}), flow_of({{30, 40, 60, -80}}));
  EXPECT_EQ(result.outliers, 1);
  EXPECT_EQ(result.epe(), 5);
}

TEST(Score, AMaskSelectsPixelsButNotWhatFillsThem) {
  const std::uint8_t mask[] = {0, 9, 0};
  const Score result =
      score(disparity_of({{4, kNone, 30}}), disparity_of({{50, 5, 50}}), {}, {mask, {1, 3}});
  EXPECT_EQ(result.pixels, 1);
  EXPECT_EQ(result.epe(), 1);
  EXPECT_EQ(result.density(), 0);
  EXPECT_TRUE(std::isnan(result.estimated.epe()));
}

TEST(Score, RefusesUnlikeArguments) {
  const Array map = disparity_of({{1, 2}});
  EXPECT_EQ(
      error_from([&] {
        score(flow_of({{1, 2, 3, 4}}), map);
      }),
      "score: estimate is a 2x1 flow field and truth is a 2x1 disparity map; they must be alike");
  EXPECT_THAT(error_from([&] {
                score(map, Array(DType::uint16, {1, 2}));
              }),
              HasSubstr("truth is uint16"));
  EXPECT_THAT(error_from([&] { score(map, map, {}, map); }), HasSubstr("mask is float32"));
  EXPECT_THAT(error_from([&] { score(map, map, {kNone, 0}); }), HasSubstr("limits are nan"));
}

}  // namespace
}  // namespace costvol::test
