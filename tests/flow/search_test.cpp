// The steps of kernels/flow/search.h, one by one, against plain loops.
#include <cstdlib>

#include "flow/settings.h"
#include "flow/volume_search.h"
#include "tests/flow/fixture.h"
#include "tests/flow/scenes.h"

namespace costvol::test {
namespace {

constexpr Size kSearchedSizes[] = {{3, 3}, {5, 4}, {3, 19}, {70, 21}};

class FlowSearch : public FlowStepTest {
 protected:
  Grid<Seed> download_finds(Raster<std::int32_t> finds, Size cells) {
    using flow::Find;
    const auto words = download(finds, cells);
    return reference::grid_like<Seed>(words, [&](int x, int y) {
      const int word = words(x, y);
      return Seed{(word & Find::kMask) - Find::kBias,
                  (word >> Find::kBits & Find::kMask) - Find::kBias, Find::cost_of(word)};
    });
  }

  Raster<std::int32_t> upload_finds(const Grid<Seed>& finds) {
    return upload(reference::grid_like<std::int32_t>(finds, [&](int x, int y) {
      return flow::Find::pack(finds(x, y).cost, finds(x, y).u, finds(x, y).v);
    }));
  }
};

TEST_P(FlowSearch, CensusSearchSkipsGoodSeeds) {
  for (const Size size : kSearchedSizes) {
    for (const flow::SearchWindow& window : {flow::SearchWindow{5, 1, 50, 100}, {9, 3, 50, 70}}) {
      const reference::FeaturePair features = random_features(MatchingCost::census, size);
      const Size cells = flow::cells_of(size);
      const auto costs = random_grid<std::int32_t>(cells, 49, 53);
      const flow::CensusSearch search{cells, described(features), window, upload(costs),
                                      raster<std::int32_t>(cells)};
      run([&](const auto& backend) { flow::search_census(backend, search); });
      const Grid<Seed> best = reference::search(features, window);
      const auto expected = reference::grid_like<Seed>(best, [&](int x, int y) {
        return costs(x, y) > window.good_cost ? best(x, y) : Seed{0, 0, flow::kOutsideCost};
      });
      EXPECT_TRUE(same_bits(download_finds(search.finds, cells), expected));
    }
  }
}

TEST_P(FlowSearch, ExpandedFeaturesCorrelateToTheirDistance) {
  for (const Size image : kSearchedSizes) {
    for (const MatchingCost cost : {MatchingCost::multiply, MatchingCost::subtract}) {
      const bool multiplies = cost == MatchingCost::multiply;
      const reference::FeaturePair features = related_features(cost, image);
      const Size size{features.own.width + 3, features.own.height + 2};
      const Size all_channels{size.width, flow::ExpandFeatures::channels(cost) * size.height};
      const flow::ExpandFeatures step{size, described(features), raster<float>(all_channels),
                                      raster<float>(all_channels)};
      compute(step);
      const Grid<float> own = download(step.own, all_channels);
      const Grid<float> other = download(step.other, all_channels);
      for (int i = 0; i < size.area(); ++i) {
        const Offset from{i % size.width, i / size.width};
        const Offset to{random(0, size.width - 1), random(0, size.height - 1)};
        float sum = 0;
        for (int top = 0; top < all_channels.height; top += size.height) {
          const float a = own(from.x, top + from.y);
          const float b = other(to.x, top + to.y);
          sum += multiplies ? a * b : std::abs(a - b);
        }
        const int a = features.own.clamped(from.x, from.y);
        const int b = features.other.clamped(to.x, to.y);
        const int across = std::abs(a % 256 - b % 256);
        const int down = std::abs(a / 256 - b / 256);
        ASSERT_EQ(sum, multiplies ? across * across + down * down : across + down);
      }
    }
  }
}

TEST_P(FlowSearch, ScanVolumeInTwoParts) {
  constexpr flow::SearchWindow kWindow{6, 2, -1, 100};
  constexpr int kSide = 7;
  for (const Size size : kSearchedSizes) {
    for (const MatchingCost cost : {MatchingCost::multiply, MatchingCost::subtract}) {
      const Size cells = flow::cells_of(size);
      const auto area = static_cast<int>(cells.area());
      // As one row, it has no padding.
      const auto sums = random_grid<float>({kSide * kSide * area, 1}, 0, 2000);
      const float* const volume = upload(sums).data;
      const flow::DescribedPair pair = described(random_features(cost, size));
      const auto finds = raster<std::int32_t>(cells);
      compute(flow::ScanVolume{cells, pair, kWindow, 0, 4, volume, finds});
      compute(flow::ScanVolume{cells, pair, kWindow, 4, 3, volume + 4 * kSide * area, finds});
      const auto expected =
          reference::make_grid<Seed>(cells.width, cells.height, [&](int x, int y) {
            return reference::cheapest_in(kWindow, [&](int u, int v) {
              if (!size.contains(4 * x + 2 + u, 4 * y + 2 + v)) return flow::kOutsideCost;
              const int entry = (v / 2 + 3) * kSide + u / 2 + 3;
              return reference::cost_of_sum(
                  cost, static_cast<int>(sums.values[entry * area + y * cells.width + x]));
            });
          });
      EXPECT_TRUE(same_bits(download_finds(finds, cells), expected));
    }
  }
}

TEST_P(FlowSearch, PoorSeedsAdoptFarBetterFinds) {
  constexpr flow::SearchWindow kWhole{1, 1, 100, 100};
  constexpr flow::SearchWindow kSkipping{3, 2, 110, 70};
  for (const Size size : kStageSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      const reference::FeaturePair features = related_features(cost, size);
      const Size cells = flow::cells_of(size);
      const Grid<Seed> seeds = random_seeds(features, {4, 3});
      const Grid<Seed> anywhere = random_seeds(features, {1, 1});
      // A search finds nothing outside the image.
      const auto finds = reference::grid_like<Seed>(anywhere, [&](int x, int y) {
        const bool is_inside = anywhere(x, y).cost < flow::kOutsideCost;
        return is_inside ? anywhere(x, y) : Seed{0, 0, features.cost(x, y, 0, 0)};
      });
      const flow::BothWays<flow::AdoptFinds> both{
          {cells, described(features), kWhole, upload_finds(finds), upload_seeds(seeds)},
          {cells, described(features), kSkipping, upload_finds(finds), upload_seeds(seeds)}};
      compute(both);
      for (const flow::AdoptFinds& step : {both.forward, both.backward}) {
        EXPECT_TRUE(same_bits(download_seeds(step.seeds, cells),
                              reference::adopt(features, step.window, finds, seeds)));
      }
    }
  }
}

TEST_P(FlowSearch, AsAWhole) {
  for (const Size size : kSearchedSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      for (flow::SearchWindow window : {flow::kCoarseWindow, flow::kObjectWindow}) {
        window.good_cost = -1;
        const reference::FeaturePair features = random_features(cost, size);
        const flow::DescribedPair pair = described(features);
        const Size cells = flow::cells_of(size);
        const Grid<Seed> lost(cells.width, cells.height, {0, 0, flow::kOutsideCost});
        const flow::Seeds seeds = upload_seeds(lost);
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
        EXPECT_TRUE(same_bits(
            download_seeds(seeds, cells),
            reference::adopt(features, window, reference::search(features, window), lost)))
            << static_cast<int>(cost);
      }
    }
  }
}

COSTVOL_RUN_ON(FlowSearch, all_backends());

}  // namespace
}  // namespace costvol::test
