// The kernels from checked disparities to the caller's maps, bit for bit against the reference.
#include <limits>

#include "kernels/stereo/border.h"
#include "kernels/stereo/expand.h"
#include "kernels/stereo/fill.h"
#include "kernels/stereo/median.h"
#include "kernels/stereo/publish.h"
#include "kernels/stereo/refine.h"
#include "kernels/stereo/smooth.h"
#include "kernels/stereo/speckle.h"
#include "tests/support/stage_fixture.h"

namespace costvol::test {
namespace {

using reference::Disparities;
using reference::make_grid;
using stereo::Candidates;
using stereo::Disparity;
using stereo::kNoDisparity;

constexpr Candidates kRanges[] = {{0, 12}, {-20, 50}, {999'000, 1000}};

class FilterStages : public StageTest {
 protected:
  Disparities without_speckles(const Disparities& disparity, const Grid<int>& weights,
                               int least_weight, Disparity step = 256) {
    const Size size{disparity.width, disparity.height};
    const stereo::SpeckleArgs args{
        size, least_weight, step, upload(disparity), raster<std::int32_t>(size), upload(weights)};
    run([&](const auto& backend) { remove_speckles(backend, args); });
    return download(args.disparity, size);
  }

  Grid<stereo::Slopes> slopes_of(const Disparities& disparity) {
    const Size size{disparity.width, disparity.height};
    const auto slopes = raster<stereo::Slopes>(size);
    run([&](const auto& backend) {
      stereo::fit_planes(backend, {size, upload(disparity), slopes});
    });
    return download(slopes, size);
  }
};

TEST_P(FilterStages, Speckles) {
  for (const Size size : kStageSizes) {
    for (const int least_weight : {30, 200, 3600, 20'000}) {
      const auto weights = random_grid<int>(size, 1, 60);
      const Disparity step = random(100, 400);
      const Disparities patches = random_disparities(size, kRanges[1]);
      EXPECT_TRUE(same_bits(without_speckles(patches, weights, least_weight, step),
                            reference::remove_speckles(patches, weights, least_weight, step)));
      // Near the percolation threshold, patches have every size and the most tangled shapes.
      const auto maze = make_grid<Disparity>(
          size.width, size.height, [&](int, int) { return random(0, 99) < 59 ? 0 : kNoDisparity; });
      EXPECT_TRUE(same_bits(without_speckles(maze, weights, least_weight),
                            reference::remove_speckles(maze, weights, least_weight, 256)));
    }
  }
}

TEST_P(FilterStages, SpecklesCountsAWindingPatchExactly) {
  const auto snake = make_grid<Disparity>(201, 75, [](int x, int y) {
    return x % 2 == 0 || y == (x % 4 == 1 ? 0 : 74) ? 100 * y : kNoDisparity;
  });
  constexpr int kLength = 101 * 75 + 100;
  EXPECT_TRUE(same_bits(without_speckles(snake, Grid<int>(201, 75, 1), kLength), snake));
  EXPECT_TRUE(same_bits(without_speckles(snake, Grid<int>(201, 75, 1), kLength + 1),
                        Disparities(201, 75, kNoDisparity)));
}

TEST_P(FilterStages, ExtendToBorder) {
  for (const Size size : kStageSizes) {
    // Each row has values where a match with its own shift is inside, but for a random margin.
    const auto margins = random_grid<int>({2, size.height}, 0, 7);
    const auto shifts = random_grid<int>({1, size.height}, -size.width / 2, size.width / 2);
    const auto disparity = make_grid<Disparity>(size.width, size.height, [&](int x, int y) {
      const int match = x - shifts(0, y);
      const bool is_known = match >= margins(0, y) && match < size.width - margins(1, y);
      return is_known && random(0, 9) > 0 ? 256 * shifts(0, y) + random(-128, 128) : kNoDisparity;
    });
    const stereo::BorderArgs args{size, upload(disparity)};
    run([&](const auto& backend) { extend_to_border(backend, args); });
    EXPECT_TRUE(same_bits(download(args.disparity, size), reference::extend_to_border(disparity)));
  }
}

TEST_P(FilterStages, ExpandRows) {
  for (const Size size : kStageSizes) {
    const Disparities even_rows =
        random_disparities({size.width, (size.height + 1) / 2}, kRanges[1]);
    const auto guide = random_guide(size);
    const stereo::ExpandRowsArgs args{size, upload(guide), upload(even_rows),
                                      raster<Disparity>(size)};
    run([&](const auto& backend) { expand_rows(backend, args); });
    EXPECT_TRUE(same_bits(download(args.all_rows, size), reference::expand_rows(even_rows, guide)));
  }
}

TEST_P(FilterStages, RefineSubpixel) {
  for (const Size size : kStageSizes) {
    for (const Candidates candidates : kRanges) {
      const Disparities disparity = random_disparities(size, candidates);
      const int spread = 127 >> random(0, 3);
      const auto own = random_grid<stereo::Gradient>(size, 128 - spread, 128 + spread);
      const auto other = random_grid<stereo::Gradient>(size, 128 - spread, 128 + spread);
      const stereo::RefineArgs args{
          size,          candidates,        upload(own),
          upload(other), upload(disparity), raster<stereo::Residual>(size)};
      run([&](const auto& backend) { refine_subpixel(backend, args); });
      EXPECT_TRUE(same_bits(download(args.disparity, size),
                            reference::refine_subpixel(disparity, own, other, candidates)));
    }
  }
}

TEST_P(FilterStages, FitPlanes) {
  for (const Size size : kStageSizes) {
    for (const Candidates candidates : kRanges) {
      const Disparities disparity = random_disparities(size, candidates);
      EXPECT_TRUE(same_bits(slopes_of(disparity), reference::fit_planes(disparity)));
    }
  }
}

TEST_P(FilterStages, FitPlanesFindsASlopeAmongOutliers) {
  const auto road = make_grid<Disparity>(48, 48, [&](int x, int y) {
    return random(0, 4) == 0 ? random(20000, 90000) : 4000 - 25 * x + 80 * y;
  });
  const stereo::Slopes slopes = slopes_of(road)(24, 24);
  EXPECT_EQ(static_cast<std::int16_t>(slopes), -25);
  EXPECT_EQ(slopes >> 16, 80);
}

TEST_P(FilterStages, WeightedMedian) {
  for (const Size size : kStageSizes) {
    for (const Candidates candidates : kRanges) {
      const Disparities disparity = random_disparities(size, candidates);
      const auto guide = random_guide(size);
      const auto slopes = reference::fit_planes(disparity);
      const auto other_winners = random_grid<stereo::Winner>(size, 0, candidates.count - 1);
      const int sign = size.width % 2 == 0 ? 1 : -1;
      const stereo::MedianArgs args{size,
                                    candidates,
                                    sign,
                                    upload(other_winners),
                                    upload(guide),
                                    upload(slopes),
                                    upload(disparity),
                                    raster<Disparity>(size)};
      run([&](const auto& backend) { weighted_median(backend, args); });
      EXPECT_TRUE(same_bits(
          download(args.output, size),
          reference::weighted_median(disparity, guide, slopes, other_winners, candidates, sign)));
    }
  }
}

TEST_P(FilterStages, Smooth) {
  for (const Size size : kStageSizes) {
    for (const Candidates candidates : kRanges) {
      const Disparities disparity = random_disparities(size, candidates);
      const stereo::SmoothArgs args{size, upload(disparity), raster<Disparity>(size)};
      run([&](const auto& backend) { smooth(backend, args); });
      EXPECT_TRUE(same_bits(download(args.disparity, size), reference::smooth(disparity)));
    }
  }
}

TEST_P(FilterStages, PublishWritesACropWithAnyStrides) {
  constexpr Size kSize{90, 20};
  constexpr Size kCrop{70, 16};

  const auto pixels = raster<float>(kCrop);
  const auto transposed = raster<float>({kCrop.height, kCrop.width});
  for (const int count : {1, 2, 3, 6, 7}) {
    const Candidates candidates{-2, count};
    const int row_step = 1 + count % 2;
    const int sign = count < 3 ? 1 : -1;
    const Disparities disparity = random_disparities(kSize, candidates);
    const Size matched{kSize.width, kSize.height / row_step};
    const reference::Matches matches =
        reference::pick_winners(random_costs(matched, candidates.count, 200));
    const stereo::PublishArgs args{kCrop,
                                   {13, 4},
                                   candidates,
                                   sign,
                                   upload(disparity),
                                   {upload(matches.winners), upload(matches.rivals)},
                                   row_step,
                                   matched.height,
                                   {pixels.data, pixels.stride, 1},
                                   {transposed.data, 1, transposed.stride}};
    run([&](const auto& backend) { publish(backend, args); });
    const Grid<float> values = reference::to_pixels(disparity, sign);
    const Grid<float> confidence = reference::confidence(disparity, matches, candidates, row_step);
    EXPECT_TRUE(same_bits(download(pixels, kCrop),
                          make_grid<float>(kCrop.width, kCrop.height,
                                           [&](int x, int y) { return values(x + 13, y + 4); })));
    EXPECT_TRUE(same_bits(download(transposed, {kCrop.height, kCrop.width}),
                          make_grid<float>(kCrop.height, kCrop.width, [&](int y, int x) {
                            return confidence(x + 13, y + 4);
                          })));
  }
}

TEST_P(FilterStages, Fill) {
  for (const Size size : kStageSizes) {
    for (const int known_per_mille : {0, 4, 50, 700}) {
      const auto map = make_grid<float>(size.width, size.height, [&](int, int) {
        return random(0, 999) < known_per_mille ? random(-90, 90) / 4.0
                                                : std::numeric_limits<double>::quiet_NaN();
      });
      const auto stored = upload(map);
      run([&](const auto& backend) {
        stereo::fill_gaps(backend, {size, {stored.data, stored.stride, 1}});
      });
      EXPECT_TRUE(same_bits(download(stored, size), reference::fill_holes(map)));
    }
  }
}

COSTVOL_RUN_ON(FilterStages, all_backends());

}  // namespace
}  // namespace costvol::test
