// The flow stages, one by one, against plain loops.
#include "flow/settings.h"
#include "flow/volume_search.h"
#include "tests/flow/reference.h"
#include "tests/flow/scenes.h"
#include "tests/support/stage_fixture.h"

namespace costvol::test {
namespace {

using reference::grid_like;
using reference::make_grid;
using reference::Seed;

class FlowStages : public StageTest {
 protected:
  void compute(const flow::FlowStep& step) {
    run([&](const auto& backend) { flow::run(backend, step); });
  }

  template <class T>
  SplitRaster<T> split_raster(Size size) {
    Arena measure;
    take_split_raster<T>(measure, size);
    Arena arena(device_bytes(measure.used()));
    return take_split_raster<T>(arena, size);
  }

  template <class T>
  Grid<T> whole_rows(const SplitRaster<T>& raster) {
    return download(Raster<T>{raster.data, raster.stride()}, {raster.stride(), raster.size.height});
  }

  template <class T>
  SplitRaster<T> split(const Grid<T>& grid) {
    const SplitRaster<T> result = split_raster<T>({grid.width, grid.height});
    Grid<T> rows = whole_rows(result);
    for (int y = 0; y < grid.height; ++y) {
      for (int x = 0; x < grid.width; ++x) rows(result.place(x), y) = grid(x, y);
    }
    const Dims shape{std::ssize(rows.values)};
    copy(context, ConstView(rows.values.data(), shape), View(result.data, shape, context.device()));
    return result;
  }

  template <class T>
  Grid<T> joined(const SplitRaster<T>& raster) {
    const Grid<T> rows = whole_rows(raster);
    return make_grid<T>(raster.size.width, raster.size.height,
                        [&](int x, int y) { return rows(raster.place(x), y); });
  }

  Grid<float> random_floats(Size size, double low, double high) {
    return make_grid<float>(size.width, size.height, [&](int, int) {
      return std::lerp(low, high, random(0, 4096) / 4096.0);
    });
  }

  // Few values, so that ties occur.
  reference::FeaturePair random_features(MatchingCost cost, Size image) {
    const auto features = [&] {
      const auto [width, height] = flow::features_size(image);
      return make_grid<flow::Feature>(width, height, [&](int, int) {
        return (128 + 30 * random(-2, 2)) * 256 + 128 + 45 * random(-1, 1);
      });
    };
    return {cost, features(), features()};
  }
  flow::DescribedPair described(const reference::FeaturePair& pair) {
    return {pair.kind, pair.image(), split(pair.own), split(pair.other)};
  }

  flow::Seeds upload_seeds(const Grid<Seed>& seeds) {
    const auto part = [&](int Seed::*member) {
      return upload(
          grid_like<std::int32_t>(seeds, [&](int x, int y) { return seeds(x, y).*member; }));
    };
    return {{part(&Seed::u), part(&Seed::v)}, part(&Seed::cost)};
  }
  Grid<Seed> download_seeds(const flow::Seeds& seeds, Size cells) {
    const auto u = download(seeds.flow.u, cells);
    const auto v = download(seeds.flow.v, cells);
    const auto cost = download(seeds.cost, cells);
    return grid_like<Seed>(u, [&](int x, int y) { return Seed{u(x, y), v(x, y), cost(x, y)}; });
  }
};

TEST_P(FlowStages, Pyramid) {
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

TEST_P(FlowStages, Warp) {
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

TEST_P(FlowStages, WideSearch) {
  for (const Size size : {Size{3, 3}, {5, 4}, {3, 19}, {70, 21}}) {
    for (const MatchingCost cost : kFlowCosts) {
      for (flow::SearchWindow window : {flow::kCoarseWindow, flow::kObjectWindow}) {
        window.good_cost = -1;
        const reference::FeaturePair features = random_features(cost, size);
        const flow::DescribedPair pair = described(features);
        const Size cells = flow::cells_of(size);
        const flow::Seeds seeds =
            upload_seeds({cells.width, cells.height, {0, 0, flow::kOutsideCost}});
        const auto finds = raster<std::int32_t>(cells);
        const std::int64_t bytes =
            flow::volume_search_bytes({4 * size.width, 4 * size.height}, cost);
        run([&](const auto& backend) {
          if (cost == MatchingCost::census)
            return flow::search_census(backend, {cells, pair, window, seeds.cost, finds});
          flow::search_volume(backend, pair, window, finds, {device_bytes(bytes), bytes});
        });
        const flow::AdoptFinds adopt{cells, pair, window, finds, seeds};
        flow::AdoptFinds unused = adopt;
        unused.seeds = upload_seeds({cells.width, cells.height});
        compute(flow::BothWays<flow::AdoptFinds>{adopt, unused});
        EXPECT_TRUE(same_bits(download_seeds(seeds, cells), reference::search(features, window)))
            << static_cast<int>(cost);
      }
    }
  }
}

TEST_P(FlowStages, Propagation) {
  for (const Size size : kStageSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      const reference::FeaturePair features = random_features(cost, size);
      const Size cells = flow::cells_of(size);
      const Grid<Seed> seeds = make_grid<Seed>(cells.width, cells.height, [&](int x, int y) {
        const int u = random(-4, 4);
        const int v = random(-3, 3);
        return Seed{u, v, features.cost(x, y, u, v)};
      });
      const auto step = [&](Offset far_seed, int smoothness) {
        return flow::ImproveSeeds{cells, described(features), far_seed,           smoothness,
                                  false, upload_seeds(seeds), upload_seeds(seeds)};
      };
      const flow::BothWays<flow::ImproveSeeds> both{step({4, 0}, 4), step({2, 2}, 3)};
      compute(both);
      EXPECT_TRUE(same_bits(download_seeds(both.forward.to, cells),
                            reference::improve(features, seeds, {4, 0}, 4)));
      EXPECT_TRUE(same_bits(download_seeds(both.backward.to, cells),
                            reference::improve(features, seeds, {2, 2}, 3)));
    }
  }
}

TEST_P(FlowStages, TheFitRecoversAHomographyAmongOutliers) {
  constexpr Size kCells{70, 61};
  const auto road = [](double x, double y) {
    const double depth = 1 - 0.0006 * y + 0.0001 * x;
    return flow::Vector2<double>{(1.02 * x + 3) / depth - x, (0.01 * x + y - 2) / depth - y};
  };
  const auto kinds = random_grid<int>(kCells, 0, 9);
  const auto component = [&](double flow::Vector2<double>::*axis) {
    return upload(grid_like<float>(kinds, [&](int x, int y) {
      if (kinds(x, y) == 0) return double{flow::kNoMatch};
      return road(4 * x + 2, 4 * y + 2).*axis + (kinds(x, y) < 3 ? random(20, 400) : 0);
    }));
  };
  const auto vectors = [&] {
    return flow::Vector2<Raster<float>>{raster<float>(kCells), raster<float>(kCells)};
  };
  const flow::FitModels fit{
      kCells,
      flow::SupportRings::dense(),
      {{component(&flow::Vector2<double>::u), component(&flow::Vector2<double>::v)}, {}},
      {{vectors(), vectors(), vectors()}, vectors()},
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

TEST_P(FlowStages, Spread) {
  for (const Size size : kStageSizes) {
    const auto colours = random_guide(size);
    const auto lengths = grid_like<std::int32_t>(colours, [&](int, int) {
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

TEST_P(FlowStages, Relax) {
  for (const Size size : {Size{1, 1}, {5, 3}, {2, 19}, {131, 37}, {33, 150}}) {
    const reference::Equations given{
        random_floats(size, 0, 1),        random_floats(size, -1, 1),
        random_floats(size, -1, 1),       random_floats(size, 0.1, 0.2),
        random_floats(size, -0.03, 0.03), random_floats(size, 0.1, 0.2)};
    const auto filled = [&](float value) {
      return split(Grid<float>(size.width, size.height, value));
    };
    const flow::Relax step{size,
                           5,
                           {split(given.links),
                            {split(given.alone_u), split(given.alone_v)},
                            split(given.uu),
                            split(given.uv),
                            split(given.vv),
                            {filled(0), filled(0)}},
                           {filled(3), filled(-2)}};
    run([&](const auto& backend) { flow::relax(backend, step); });
    const auto change = reference::relax(given, step.sweeps);
    const Grid<float> u = joined(step.flow.u);
    const Grid<float> v = joined(step.flow.v);
    for (int i = 0; i < size.area(); ++i) {
      ASSERT_NEAR(u.values[i], 3 + change.u.values[i], 1e-3);
      ASSERT_NEAR(v.values[i], -2 + change.v.values[i], 1e-3);
    }
  }
}

COSTVOL_RUN_ON(FlowStages, all_backends());

}  // namespace
}  // namespace costvol::test
