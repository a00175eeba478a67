// The steps of kernels/flow/seeds.h, one by one, against plain loops.
#include <cmath>

#include "flow/settings.h"
#include "tests/flow/fixture.h"
#include "tests/flow/scenes.h"

namespace costvol::test {
namespace {

class FlowSeeds : public FlowStepTest {
 protected:
  flow::CellMatches match_rasters(Size cells) {
    return {vector_rasters(cells), raster<std::int32_t>(cells)};
  }

  void expect_matches(const flow::CellMatches& actual, const reference::FlowMatches& expected) {
    const Size cells{expected.cost.width, expected.cost.height};
    EXPECT_TRUE(is_near(download_field(actual.flow, cells), expected.flow, 1e-6));
    EXPECT_TRUE(same_bits(download(actual.cost, cells), expected.cost));
  }
};

TEST_P(FlowSeeds, SampleHint) {
  for (const Size size : kStageSizes) {
    Field field = random_field(size, 4);
    const double wild[] = {std::nan(""),      HUGE_VAL,         -1e30,
                           -1.0 * size.width, size.width + 0.5, 1.0 * size.height,
                           -size.height - 0.5};
    for (Vector& vector : field.values) {
      if (random(0, 1) == 0) (random(0, 1) == 0 ? vector.u : vector.v) = wild[random(0, 6)];
    }
    const Raster<float> pairs =
        upload(reference::make_grid<float>(2 * size.width, size.height, [&](int x, int y) {
          return x % 2 == 0 ? field(x / 2, y).u : field(x / 2, y).v;
        }));
    const ConstView view(pairs.data, {size.height, size.width, 2}, {pairs.stride, 2, 1},
                         context.device());
    const Size cells = flow::cells_of(size);
    const flow::SampleHint step{cells, size, flow::FlowView::of(view), vector_rasters(cells)};
    compute(step);
    EXPECT_TRUE(is_near(download_field(step.hint, cells), reference::sample_hint(field), 0));
  }
}

TEST_P(FlowSeeds, Inherit) {
  for (const Size image : kStageSizes) {
    // Each cost, with and without parents and a hint.
    for (int trial = 0; trial < 12; ++trial) {
      const int level = random(0, 2);
      const Size size = flow::size_of_level(image, level);
      const Size cells = flow::cells_of(size);
      const reference::FeaturePair features = random_features(kFlowCosts[trial % 3], size);
      const Grid<Seed> parents =
          trial % 2 == 0
              ? Grid<Seed>()
              : random_seeds(random_features(features.kind, flow::size_of_level(size, 1)), {2, 2});
      const Field hint = trial % 4 < 2 ? Field() : random_field(flow::cells_of(image), 8);
      const auto step = [&](const reference::FeaturePair& pair, float sign) {
        return flow::InheritSeeds{cells,
                                  described(pair),
                                  {parents.width, parents.height},
                                  parents.values.empty() ? flow::Seeds() : upload_seeds(parents),
                                  {hint.width, hint.height},
                                  hint.values.empty() ? VectorRasters() : upload_field(hint),
                                  level,
                                  std::ldexp(sign, -level),
                                  upload_seeds({cells.width, cells.height, {99, 99, -1}})};
      };
      const flow::BothWays<flow::InheritSeeds> both{step(features, 1),
                                                    step(features.reversed(), -1)};
      compute(both);
      EXPECT_TRUE(
          same_bits(download_seeds(both.forward.to, cells),
                    reference::inherit(features, parents, hint, level, both.forward.hint_scale)));
      EXPECT_TRUE(same_bits(
          download_seeds(both.backward.to, cells),
          reference::inherit(features.reversed(), parents, hint, level, both.backward.hint_scale)));
    }
  }
}

TEST_P(FlowSeeds, Improve) {
  for (const Size size : kStageSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      const reference::FeaturePair features = random_features(cost, size);
      const Size cells = flow::cells_of(size);
      const Grid<Seed> seeds = random_seeds(features, {4, 3});
      const auto step = [&](Offset far_seed, int smoothness) {
        return flow::ImproveSeeds{cells, described(features), far_seed,           smoothness,
                                  false, upload_seeds(seeds), upload_seeds(seeds)};
      };
      const flow::BothWays<flow::ImproveSeeds> both{step({4, 0}, 4), step({2, 2}, 3)};
      compute(both);
      EXPECT_TRUE(same_bits(download_seeds(both.forward.to, cells),
                            reference::improve(features, seeds, {}, {4, 0}, 4)));
      EXPECT_TRUE(same_bits(download_seeds(both.backward.to, cells),
                            reference::improve(features, seeds, {}, {2, 2}, 3)));
    }
  }
}

TEST_P(FlowSeeds, SettledSeedsDoNotLookAround) {
  for (const Size size : kStageSizes) {
    const reference::FeaturePair features = random_features(MatchingCost::census, size);
    const Size cells = flow::cells_of(size);
    const Grid<Seed> seeds = random_seeds(features, {1, 1});
    const Grid<Seed> others = random_seeds(features, {1, 1});
    const auto step = [&](const Grid<Seed>& earlier) {
      return flow::ImproveSeeds{
          cells, described(features), {4, 0}, 4, true, upload_seeds(seeds), upload_seeds(earlier)};
    };
    const flow::BothWays<flow::ImproveSeeds> both{step(seeds), step(others)};
    compute(both);
    EXPECT_TRUE(same_bits(download_seeds(both.forward.to, cells),
                          reference::improve(features, seeds, seeds, {4, 0}, 4)));
    EXPECT_TRUE(same_bits(download_seeds(both.backward.to, cells),
                          reference::improve(features, seeds, others, {4, 0}, 4)));
  }
}

TEST_P(FlowSeeds, Refine) {
  for (const Size size : kStageSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      const Size cells = flow::cells_of(size);
      // The first has ties and seeds outside, and the second has perfect matches.
      const reference::FeaturePair coarse = random_features(cost, size);
      const reference::FeaturePair related = related_features(cost, size);
      const Grid<Seed> scattered = random_seeds(coarse, {4, 3});
      const Grid<Seed> at_rest = random_seeds(related, {0, 0});
      const flow::BothWays<flow::RefineSeeds> both{
          {cells, described(coarse), upload_seeds(scattered), match_rasters(cells)},
          {cells, described(related), upload_seeds(at_rest), match_rasters(cells)}};
      compute(both);
      expect_matches(both.forward.to, reference::refine_seeds(coarse, scattered));
      expect_matches(both.backward.to, reference::refine_seeds(related, at_rest));
    }
  }
}

TEST_P(FlowSeeds, CrossCheck) {
  for (const Size cells : kStageSizes) {
    // Opposite drifts, and enough noise for matches to miss by about the tolerance.
    const auto drifting = [&](Vector drift) {
      reference::FlowMatches matches = random_matches(cells, 2);
      for (Vector& match : matches.flow.values) {
        if (match != reference::kUnmatched) match = match + drift;
      }
      return matches;
    };
    const reference::FlowMatches first = drifting({9, -6});
    const reference::FlowMatches second = drifting({-9, 6});
    const flow::CellMatches forward = upload_matches(first);
    const flow::CellMatches backward = upload_matches(second);
    const flow::BothWays<flow::CrossCheck> both{{cells, forward, backward, match_rasters(cells)},
                                                {cells, backward, forward, match_rasters(cells)}};
    compute(both);
    expect_matches(both.forward.to, reference::cross_check(first, second));
    expect_matches(both.backward.to, reference::cross_check(second, first));
  }
}

TEST_P(FlowSeeds, Merge) {
  for (const Size size : kStageSizes) {
    const Size cells = flow::cells_of(size);
    const reference::FlowMatches residual = random_matches(cells, 3);
    const reference::FlowMatches matches = random_matches(cells, 9);
    const Field so_far = random_field(size, 6);
    const flow::MergeMatches step{cells, upload_matches(residual), split_field(so_far),
                                  upload_matches(matches)};
    compute(step);
    expect_matches(step.matches, reference::merge_matches(residual, so_far, matches));
  }
}

COSTVOL_RUN_ON(FlowSeeds, all_backends());

}  // namespace
}  // namespace costvol::test
