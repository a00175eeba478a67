// The steps of kernels/flow/pyramid.h, one by one, against plain loops.
#include "flow/settings.h"
#include "tests/flow/fixture.h"

namespace costvol::test {
namespace {

using FlowPyramid = FlowStepTest;

TEST_P(FlowPyramid, SplitBlurHalveAndCensus) {
  for (const Size size : kStageSizes) {
    const auto image = random_grid<Grey>(size, 0, static_cast<int>(kWhiteGrey));
    const auto grey = split_raster<Grey>(size);
    compute(flow::SplitColumns{size, upload(image), grey});
    EXPECT_TRUE(same_bits(joined(grey), image));

    const auto blurred = split_raster<Grey>(size);
    compute(flow::BlurGrey{size, grey, blurred});
    EXPECT_TRUE(same_bits(joined(blurred), reference::blur(image)));

    const auto half = split_raster<Grey>(flow::size_of_level(size, 1));
    compute(flow::HalveGrey{half.size, grey, half});
    EXPECT_TRUE(same_bits(joined(half), reference::halve(image)));

    const auto features = split_raster<flow::Feature>(flow::features_size(size));
    compute(flow::FindFeatures{features.size, MatchingCost::census, grey, features});
    EXPECT_TRUE(same_bits(joined(features), reference::census_features(image)));
  }
}

TEST_P(FlowPyramid, GradientFeatures) {
  for (const Size size : kStageSizes) {
    // The gradients of the darker image are weak enough for their length to count.
    for (const int brightest : {500, static_cast<int>(kWhiteGrey)}) {
      const auto image = random_grid<Grey>(size, 0, brightest);
      const Field expected = reference::gradient_features(image);
      for (const MatchingCost cost : {MatchingCost::multiply, MatchingCost::subtract}) {
        const auto features = split_raster<flow::Feature>(flow::features_size(size));
        compute(flow::FindFeatures{features.size, cost, split(image), features});
        const auto found = joined(features).values;
        for (std::size_t i = 0; i < found.size(); ++i) {
          const int low_byte = found[i] % 256;
          const int high_byte = found[i] / 256;
          ASSERT_NEAR(low_byte, 128 + expected.values[i].u, 0.501);
          ASSERT_NEAR(high_byte, 128 + expected.values[i].v, 0.501);
        }
      }
    }
  }
}

TEST_P(FlowPyramid, Warp) {
  for (const Size size : kStageSizes) {
    const auto image = random_grid<Grey>(size, 0, 1000);
    const Grid<float> u = random_floats(size, -20, 20);
    const Grid<float> v = random_floats(size, -8, 8);
    const auto warped = split_raster<Grey>(size);
    compute(flow::WarpGrey{size, upload(image), {split(u), split(v)}, warped});
    const auto result = joined(warped);
    for (int i = 0; i < size.area(); ++i) {
      const int x = i % size.width;
      const int y = i / size.width;
      ASSERT_NEAR(result(x, y),
                  reference::sample_bilinear(image, 1.0 * x + u(x, y), 1.0 * y + v(x, y)), 0.51);
    }
  }
}

COSTVOL_RUN_ON(FlowPyramid, all_backends());

}  // namespace
}  // namespace costvol::test
