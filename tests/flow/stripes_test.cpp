// The steps of kernels/flow/grain.h against plain loops, and those of stripes.h against the truth.
#include <numbers>

#include "tests/flow/fixture.h"
#include "tests/flow/scenes.h"

namespace costvol::test {
namespace {

using reference::Greys;
using reference::kUnmatched;

constexpr Size kImage{StripedPanel::kWidth, StripedPanel::kHeight};

Greys greys_of(const Array& image) {
  return reference::make_grid<Grey>(kImage.width, kImage.height, [&](int x, int y) {
    return 256 * static_cast<const std::uint8_t*>(image.data())[y * kImage.width + x];
  });
}

class FlowStripes : public FlowStepTest {
 protected:
  flow::SlopeProducts<Raster<float>> sum_slopes(const Greys& image) {
    const Size size = flow::cells_of({image.width, image.height});
    const flow::SumSlopes step{
        size, split(image), {raster<float>(size), raster<float>(size), raster<float>(size)}};
    compute(step);
    return step.to;
  }

  flow::Grain grain_of(const Greys& image) {
    const flow::FindGrain step{cells, sum_slopes(reference::blur(image)), vector_rasters(cells)};
    compute(step);
    return step.to;
  }

  flow::DenseFlow flow_of(Vector everywhere) {
    return split_field(reference::make_grid<Vector>(kImage.width, kImage.height,
                                                    [&](int, int) { return everywhere; }));
  }

  template <class VectorAt>
  Field of_cells(const VectorAt& vector_at) const {
    return reference::make_grid<Vector>(cells.width, cells.height, vector_at);
  }

  /// On level stripes that fill the image, from no flow and no matches.
  Field pin(const reference::FeaturePair& pair, const Field& ends, const Field& sides) {
    const flow::PinStripes step{cells,
                                described(pair),
                                upload_field(of_cells([](int, int) {
                                  return Vector{1, 0};
                                })),
                                flow_of({0, 0}),
                                {upload_field(ends), upload_field(sides)},
                                upload_matches({unknown, random_grid<std::int32_t>(cells, 0, 0)})};
    compute(step);
    return download_field(step.matches.flow, cells);
  }

  Field ends_with(Vector left, Vector right) const {
    return of_cells([&](int x, int) {
      return x < 2 ? left : x >= cells.width - 2 ? right : kUnmatched;
    });
  }

  static reference::FeaturePair blank_features() {
    const auto blank = reference::make_grid<flow::Feature>(kImage.width + 8, kImage.height + 8,
                                                           [](int, int) { return 0; });
    return {MatchingCost::census, blank, blank};
  }

  Size cells = flow::cells_of(kImage);
  Field unknown = of_cells([](int, int) { return kUnmatched; });
};

TEST_P(FlowStripes, SlopesAreSummedInEachCell) {
  for (const Size size : kStageSizes) {
    // Small whole levels keep every sum exact.
    Greys image = random_grid<Grey>(size, 0, 60);
    for (Grey& grey : image.values) grey *= 256;
    const Size of_image = flow::cells_of(size);
    const auto sums = [&](double Vector::*a, double Vector::*b) {
      return reference::make_grid<float>(
          of_image.width, of_image.height, [&](int cell_x, int cell_y) {
            double sum = 0;
            for (int i = 0; i < 9; ++i) {
              const auto at = [&](int dx, int dy) {
                return image.clamped(4 * cell_x + i % 3 + dx, 4 * cell_y + i / 3 + dy) / 512.0;
              };
              const Vector slope{at(1, 0) + at(1, 1) - at(0, 0) - at(0, 1),
                                 at(0, 1) + at(1, 1) - at(0, 0) - at(1, 0)};
              sum += slope.*a * slope.*b;
            }
            return sum;
          });
    };
    const auto [xx, xy, yy] = sum_slopes(image);
    EXPECT_TRUE(is_near(download(xx, of_image), sums(&Vector::u, &Vector::u), 0));
    EXPECT_TRUE(is_near(download(xy, of_image), sums(&Vector::u, &Vector::v), 0));
    EXPECT_TRUE(is_near(download(yy, of_image), sums(&Vector::v, &Vector::v), 0));
  }
}

TEST_P(FlowStripes, TheGrainRunsAlongStripesAndNowhereElse) {
  for (const double degrees : {0, 20, 45, 90, 125}) {
    const StripedPanel panel{degrees, 10, {0, 0}};
    const Field grain = download_field(grain_of(greys_of(panel.frames().left)), cells);
    const double angle = degrees * std::numbers::pi / 180;
    for (int i = 0; i < cells.area(); ++i) {
      const Offset pixel = reference::seed_pixel(kImage, i % cells.width, i / cells.width);
      const double depth = panel.depth_at(pixel.x, pixel.y);
      if (std::abs(depth) < 18) continue;
      ASSERT_NEAR(std::abs(grain.values[i].dot({std::cos(angle), std::sin(angle)})), depth > 0,
                  1e-3)
          << degrees << " degrees, at " << pixel.x << ", " << pixel.y;
    }
  }
}

TEST_P(FlowStripes, RimsUndoASlideAndAWrongPeriod) {
  const Pair pair = StripedPanel{0, 9.5, {7.25, -2}}.frames();
  const Greys first = greys_of(pair.left);
  const flow::MeasureRims step{cells,
                               kImage,
                               upload(first),
                               upload(greys_of(pair.right)),
                               grain_of(first),
                               flow_of({-6, 7.5}),
                               {vector_rasters(cells), vector_rasters(cells)}};
  compute(step);
  const auto share_near = [&](const VectorRasters& rims, Vector truth) {
    double measured = 0;
    double near = 0;
    for (const Vector flow : download_field(rims, cells).values) {
      measured += flow != kUnmatched;
      near += std::hypot(flow.u - truth.u, flow.v - truth.v) < 1;
    }
    EXPECT_GT(measured, 100);
    return near / measured;
  };
  EXPECT_GT(share_near(step.to.ends, {7.25, 7.5}), 0.9);
  // The background can pass for one more stripe, in either image.
  const auto periods_off = [&](int count) {
    return share_near(step.to.sides, {-6, -2 + 9.5 * count});
  };
  EXPECT_GT(periods_off(0), 0.6);
  EXPECT_GT(periods_off(-1) + periods_off(0) + periods_off(1), 0.95);
}

TEST_P(FlowStripes, ACellFollowsItsEnds) {
  const auto in_middle = [&](Vector left, Vector right) {
    return pin(blank_features(), ends_with(left, right), unknown)(cells.width / 2, 20);
  };
  EXPECT_NEAR(in_middle({5, 9}, {11, 9}).u, 8, 0.2);
  EXPECT_EQ(in_middle({5, 9}, kUnmatched), (Vector{5, 0}));
  EXPECT_EQ(in_middle({5, 9}, {20, 9}), kUnmatched);
  EXPECT_EQ(in_middle(kUnmatched, kUnmatched), kUnmatched);
  EXPECT_EQ(in_middle({200, 0}, {200, 0}), kUnmatched);
}

TEST_P(FlowStripes, SidesCorrectOnlyWholePeriods) {
  const auto in_middle = [&](Vector side) {
    return pin(blank_features(), unknown, of_cells([&](int, int) { return side; }))(30, 20);
  };
  EXPECT_EQ(in_middle({4, -8}), (Vector{0, -8}));
  EXPECT_EQ(in_middle({4, 2}), kUnmatched);
}

TEST_P(FlowStripes, TextureOverrulesTheEnds) {
  const auto features = random_grid<flow::Feature>(flow::features_size(kImage), 0, 0xFFFF);
  const Field matches =
      pin({MatchingCost::census, features, features}, ends_with({6, 0}, {6, 0}), unknown);
  EXPECT_EQ(matches.values, unknown.values);
}

COSTVOL_RUN_ON(FlowStripes, all_backends());

}  // namespace
}  // namespace costvol::test
