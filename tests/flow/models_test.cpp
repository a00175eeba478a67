// The steps of kernels/flow/models.h, one by one, against plain loops.
#include <algorithm>

#include "tests/flow/fixture.h"
#include "tests/flow/scenes.h"

namespace costvol::test {
namespace {

class FlowModels : public FlowStepTest {
 protected:
  using Affine = reference::Affine;
  using AffineRasters = flow::AffineFlow<Raster<float>>;
  using Model = reference::Model;

  AffineRasters affine_rasters(Size cells) {
    return {vector_rasters(cells), vector_rasters(cells), vector_rasters(cells)};
  }

  AffineRasters upload_affine(const Grid<Affine>& models) {
    const auto part = [&](Vector Affine::*member) {
      return upload_field(reference::part_of(models, member));
    };
    return {part(&Affine::at_centre), part(&Affine::by_x), part(&Affine::by_y)};
  }

  // Many of them lead to the pixel at rest, where related features match.
  Grid<Affine> random_affine(Size cells) {
    const auto slope = [&] { return Vector{random(-2, 2) / 16.0, random(-2, 2) / 16.0}; };
    return reference::make_grid<Affine>(cells.width, cells.height, [&](int, int) {
      return Affine{random_vector(random(0, 3) == 0 ? 4 : 1), slope(), slope()};
    });
  }

  void expect_affine(const AffineRasters& actual, const Grid<Affine>& expected, double tolerance) {
    const auto is_part_near = [&](const VectorRasters& part, Vector Affine::*member) {
      return is_near(download_field(part, {expected.width, expected.height}),
                     reference::part_of(expected, member), tolerance);
    };
    EXPECT_TRUE(is_part_near(actual.at_centre, &Affine::at_centre));
    EXPECT_TRUE(is_part_near(actual.by_x, &Affine::by_x));
    EXPECT_TRUE(is_part_near(actual.by_y, &Affine::by_y));
  }
};

TEST_P(FlowModels, AverageColours) {
  for (const Size size : kStageSizes) {
    const auto image = random_grid<Colour>(size, 0, 0xFFFFFF);
    const Size cells = flow::cells_of(size);
    const flow::AverageColours step{cells, size, upload(image), raster<Colour>(cells)};
    compute(step);
    EXPECT_TRUE(same_bits(download(step.to, cells), reference::average_colours(image)));
  }
}

TEST_P(FlowModels, Fit) {
  for (const Size cells : {Size{1, 1}, {5, 3}, {2, 19}, {37, 24}}) {
    for (const auto rings : {flow::SupportRings::dense, flow::SupportRings::sparse}) {
      // A noisy tilted plane, whose matches get scarcer towards the right until support fails.
      const Model plane{{{3, -2}, {0.02, 0.01}, {-0.03, 0.04}}, {2e-4, -6e-4}};
      const auto matches =
          reference::make_grid<Vector>(cells.width, cells.height, [&](int x, int y) {
            if (random(0, 40) < x) return reference::kUnmatched;
            return plane.flow_at({4.0 * x, 4.0 * y}) + random_vector(random(0, 5) == 0 ? 20 : 1);
          });
      const flow::FitModels step{cells,
                                 rings(),
                                 {upload_field(matches), {}},
                                 {affine_rasters(cells), vector_rasters(cells)},
                                 raster<std::int32_t>(cells)};
      compute(step);
      const Grid<Model> expected = reference::fit_models(matches, rings());
      expect_affine(step.models.affine, reference::part_of(expected, &Model::affine), 1e-4);
      EXPECT_TRUE(is_near(download_field(step.models.tilt, cells),
                          reference::part_of(expected, &Model::tilt), 1e-6));
      const auto lengths = download(step.lengths, cells).values;
      for (std::size_t i = 0; i < lengths.size(); ++i) {
        ASSERT_NEAR(lengths[i], expected.values[i].length, 1) << i;
      }
    }
  }
}

TEST_P(FlowModels, TheFitRecoversAHomographyAmongOutliers) {
  constexpr Size kCells{70, 61};
  const auto road = [](double x, double y) {
    const double depth = 1 - 0.0006 * y + 0.0001 * x;
    return flow::Vector2<double>{(1.02 * x + 3) / depth - x, (0.01 * x + y - 2) / depth - y};
  };
  const auto kinds = random_grid<int>(kCells, 0, 9);
  const auto component = [&](double flow::Vector2<double>::*axis) {
    return upload(reference::grid_like<float>(kinds, [&](int x, int y) {
      if (kinds(x, y) == 0) return double{flow::kNoMatch};
      return road(4 * x + 2, 4 * y + 2).*axis + (kinds(x, y) < 3 ? random(20, 400) : 0);
    }));
  };
  const flow::FitModels fit{
      kCells,
      flow::SupportRings::dense(),
      {{component(&flow::Vector2<double>::u), component(&flow::Vector2<double>::v)}, {}},
      {affine_rasters(kCells), vector_rasters(kCells)},
      raster<std::int32_t>(kCells)};
  compute(fit);
  const auto lengths = download(fit.lengths, kCells);
  const auto u = download(fit.models.affine.at_centre.u, kCells);
  const auto v_by_y = download(fit.models.affine.by_y.v, kCells);
  const auto tilt = download(fit.models.tilt.v, kCells);
  for (int y = 10; y < 50; ++y) {
    for (int x = 10; x < 60; ++x) {
      ASSERT_EQ(lengths(x, y) == flow::kEndlessLength, kinds(x, y) < 3) << x << ", " << y;
      if (kinds(x, y) < 3) continue;
      ASSERT_NEAR(u(x, y), road(4 * x + 2, 4 * y + 2).u, 0.15);
      ASSERT_NEAR(v_by_y(x, y), road(4 * x + 2, 4 * y + 2.5).v - road(4 * x + 2, 4 * y + 1.5).v,
                  0.005);
      ASSERT_NEAR(tilt(x, y), -0.00064, 0.0001);
    }
  }
}

TEST_P(FlowModels, Spread) {
  for (const Size size : kStageSizes) {
    const auto colours = random_guide(size);
    const auto lengths = reference::grid_like<std::int32_t>(colours, [&](int, int) {
      return random(0, 19) == 0 ? random(0, 400) : flow::kEndlessLength;
    });
    const flow::SpreadModels spread{size, upload(colours), upload(lengths),
                                    raster<flow::Route>(size)};
    run([&](const auto& backend) { flow::spread_models(backend, spread); });
    EXPECT_TRUE(
        same_bits(download(spread.routes, size),
                  reference::spread(colours, lengths, static_cast<int>(spread.lengths.stride))));
  }
}

TEST_P(FlowModels, Assign) {
  for (const Size size : kStageSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      const Size cells = flow::cells_of(size);
      const reference::FeaturePair features = related_features(cost, size);
      const Grid<Affine> affine = random_affine(cells);
      const auto models = reference::grid_like<Model>(affine, [&](int x, int y) {
        // Some are so steep that their horizon is a few cells away.
        const Vector tilt = random_vector(1) * (random(0, 3) == 0 ? 0x1p-3 : 0x1p-8);
        return Model{affine(x, y), tilt, random(0, 3) == 0 ? flow::kEndlessLength : random(0, 320)};
      });
      const auto sources = reference::grid_like<Offset>(affine, [&](int x, int y) {
        return Offset{std::clamp(x + random(-3, 3), 0, cells.width - 1),
                      std::clamp(y + random(-2, 2), 0, cells.height - 1)};
      });
      const auto lengths = upload(reference::part_of(models, &Model::length));
      const auto routes = reference::grid_like<flow::Route>(sources, [&](int x, int y) {
        return flow::route_of_length(random(0, 999)) + sources(x, y).y * lengths.stride +
               sources(x, y).x;
      });
      const flow::AssignModels step{
          cells,
          described(features),
          {upload_affine(affine), upload_field(reference::part_of(models, &Model::tilt))},
          lengths,
          upload(routes),
          affine_rasters(cells)};
      compute(step);
      expect_affine(step.to, reference::assign_models(features, models, sources), 1e-4);
    }
  }
}

TEST_P(FlowModels, Exchange) {
  for (const Size size : kStageSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      const Size cells = flow::cells_of(size);
      const reference::FeaturePair features = related_features(cost, size);
      const Grid<Affine> models = random_affine(cells);
      const flow::ExchangeModels step{cells, described(features), upload_affine(models),
                                      affine_rasters(cells)};
      compute(step);
      expect_affine(step.to, reference::exchange_models(features, models), 0);
    }
  }
}

TEST_P(FlowModels, Densify) {
  for (const Size size : kStageSizes) {
    const Size cells = flow::cells_of(size);
    const Grid<Colour> image = random_guide(size);
    const Grid<Colour> cell_colours = random_guide(cells);
    const Grid<Affine> models = random_affine(cells);
    const flow::Densify step{size,
                             cells,
                             upload(image),
                             upload(cell_colours),
                             upload_affine(models),
                             {split_raster<float>(size), split_raster<float>(size)}};
    compute(step);
    EXPECT_TRUE(is_near(joined_field(step.to), reference::densify(image, cell_colours, models), 0));
  }
}

COSTVOL_RUN_ON(FlowModels, all_backends());

}  // namespace
}  // namespace costvol::test
