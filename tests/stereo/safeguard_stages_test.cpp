// The kernels around matching, against the reference. health_test.cpp has the probes and their fit.
#include "kernels/stereo/bars.h"
#include "kernels/stereo/realign.h"
#include "kernels/stereo/verdict.h"
#include "tests/support/stage_fixture.h"

namespace costvol::test {
namespace {

using stereo::CellEvidence;
using stereo::Gradient;

using SafeguardStages = StageTest;

TEST_P(SafeguardStages, Reduce) {
  for (const Size size : {Size{4, 4}, {67, 9}, {290, 37}}) {
    const Size small{size.width / 4, size.height / 4};
    const std::array greys{random_grid<Grey>(size, 0, 65280), random_grid<Grey>(size, 0, 900)};
    const stereo::ReduceArgs args{small,
                                  {upload(greys[0]), upload(greys[1])},
                                  {raster<Grey>(small), raster<Grey>(small)},
                                  {raster<Colour>(small), raster<Colour>(small)},
                                  nullptr};
    run([&](const auto& backend) { reduce_images(backend, args); });
    for (const int side : {0, 1}) {
      const Grid<Grey> expected = reference::reduce(greys[side]);
      EXPECT_TRUE(same_bits(download(args.grey[side], small), expected));
      EXPECT_EQ(download(args.colour[side], small)(0, 0), expected(0, 0) / 256 * 0x010101U);
    }
  }
}

TEST_P(SafeguardStages, Realign) {
  const stereo::Survey surveys[] = {{{}, false, false, {}},
                                    {{}, true, false, {}},
                                    {{0.3F, 0.001F, 0, 2e-5F, 0, 0}, false, false, {}},
                                    {{-2.3F, 0.01F, 0.02F, 0, 0.01F, 0.02F}, false, true, {}},
                                    {{0.6F, -0.002F, 0, -1e-4F, 0, 0}, true, true, {}}};
  for (const Size size : kStageSizes) {
    for (const stereo::Survey& survey : surveys) {
      const std::array greys{random_grid<Grey>(size, 0, 65280), random_grid<Grey>(size, 0, 65280)};
      const stereo::RealignArgs args{size,
                                     {size.width / 2, size.height / 2},
                                     upload(Grid<stereo::Survey>(1, 1, survey)).data,
                                     {upload(greys[0]), upload(greys[1])},
                                     upload(random_guide(size)),
                                     {raster<Grey>(size), raster<Grey>(size)},
                                     raster<Colour>(size)};
      run([&](const auto& backend) { realign_images(backend, args); });
      for (const int side : {0, 1}) {
        const Grid<Grey> actual = download(args.grey[side], size);
        const Grid<double> expected = reference::realign(
            greys[side], side == 0 ? stereo::Drift{} : survey.drift, survey.is_noisy);
        for (std::size_t i = 0; i < actual.values.size(); ++i)
          ASSERT_NEAR(actual.values[i], expected.values[i], 0.7) << size.width << " at " << i;
      }
    }
  }
}

TEST_P(SafeguardStages, SegmentCosts) {
  for (const Size size : {Size{8, 1}, {71, 5}, {290, 8}}) {
    for (const stereo::Candidates candidates : {stereo::Candidates{0, 1}, {-70, 201}, {250, 64}}) {
      const auto own = random_grid<Gradient>(size, 1, 255);
      const auto other = random_grid<Gradient>(size, 1, 255);
      const Size segments = stereo::segments_for(size);
      const auto guide = raster<Colour>({segments.width, 1});
      const stereo::SegmentCostArgs args{
          size.width, candidates, upload(own), upload(other), volume(segments, candidates.count),
          guide.data};
      run([&](const auto& backend) { segment_costs(backend, args); });
      EXPECT_TRUE(same_bits(download(args.costs, candidates.count),
                            reference::segment_costs(own, other, candidates)));
      EXPECT_TRUE(
          same_bits(download(guide, {segments.width, 1}), Grid<Colour>(segments.width, 1, 0)));
    }
  }
}

TEST_P(SafeguardStages, Evidence) {
  const auto fields_of = [](const Grid<CellEvidence>& cells) {
    return reference::grid_like<std::array<int, 5>>(cells, [&](int x, int y) {
      const auto [count, agreement, disagreement, repeats, is_saturated] = cells(x, y);
      return std::array{count, agreement, disagreement, repeats ? 1 : 0, is_saturated ? 1 : 0};
    });
  };
  std::vector<Size> sizes(std::begin(kStageSizes), std::end(kStageSizes));
  sizes.push_back({850, 9});  // More windows than the CPU takes at once.
  for (const Size size : sizes) {
    const auto own = reference::make_grid<Gradient>(size.width, size.height, [&](int x, int y) {
      return x % (5 + y / 8 * 7) * 7 + random(1, 1 + x / 5);
    });
    const auto other = random_grid<Gradient>(size, 1, 255);
    const auto colour = reference::grid_like<Colour>(
        own, [&](int, int) { return random(0, 7) > 0 ? 0xFCFFFD : 0xFFFBFF; });
    const reference::Disparities disparity = random_disparities(size, {-5, 30});
    const int longest_period = random(20, 32);
    const Size cells = stereo::cells_for(size);
    const stereo::EvidenceArgs args{size,
                                    longest_period,
                                    stereo::kWitnessRows,
                                    {size.width, upload(own), upload(other)},
                                    upload(colour),
                                    upload(disparity),
                                    raster<CellEvidence>(cells)};
    run([&](const auto& backend) { gather_evidence(backend, args); });
    EXPECT_TRUE(same_bits(
        fields_of(download(args.cells, cells)),
        fields_of(reference::gather_evidence(own, other, colour, disparity, longest_period))));
  }
}

TEST_P(SafeguardStages, Verdict) {
  for (const Size size : {Size{5, 3}, {333, 270}}) {
    const Size count = stereo::cells_for(size);
    const auto cells =
        reference::make_grid<CellEvidence>(count.width, count.height, [&](int x, int y) {
          const int pixels = random(0, 32);
          const int agreement =
              random(0, 40) == 0 ? 20'000 : random(500, (x + y) % 30 < 8 ? 4500 : 1500);
          return CellEvidence{pixels, pixels * agreement, pixels * 1000, random(0, 5) == 0,
                              random(0, 9) == 0};
        });
    const auto on_device = upload(cells);
    const auto standings = raster<stereo::Standing>(count);
    const auto disparity = upload(Grid<float>(size.width, size.height, 7));
    const auto confidence = upload(Grid<float>(size.width, size.height, 1));
    run([&](const auto& backend) {
      stereo::classify_cells(backend, {count, on_device, standings});
      stereo::apply_verdict(backend, {size,
                                      {0, 0},
                                      count,
                                      on_device,
                                      standings,
                                      {},
                                      {disparity.data, disparity.stride, 1},
                                      {confidence.data, confidence.stride, 1}});
    });
    const Grid<int> kept = reference::kept_cells(cells);
    const auto expected = [&](float if_kept, float otherwise) {
      return reference::make_grid<float>(size.width, size.height, [&](int x, int y) {
        return kept(x / 8, y / 8) == 1 ? if_kept : otherwise;
      });
    };
    EXPECT_TRUE(same_bits(download(disparity, size), expected(7, stereo::no_value())));
    EXPECT_TRUE(same_bits(download(confidence, size), expected(1, 0)));
  }
}

template <class T>
Raster<T> on_host(Grid<T>& grid) {
  return {grid.values.data(), grid.width};
}

FloatMap map_of(Raster<float> values) { return {values.data, values.stride, 1}; }

// The CPU skips rows on which the near search has found nothing.
TEST_P(SafeguardStages, VerdictMissesNoFindOfTheNearSearch) {
  constexpr Size kTile{160, 208};
  constexpr Size kReduced{kTile.width / 4, kTile.height / 4};
  constexpr Size kMap{150, 190};
  const Size count = stereo::cells_for(kTile);
  Grid<CellEvidence> cells(count.width, count.height);
  Grid<stereo::Standing> standings(count.width, count.height, stereo::Standing::anchor);
  auto near_cells = reference::make_grid<CellEvidence>(5, 7, [](int x, int y) {
    return CellEvidence{32, 90'000, 100, x == 0 && (y == 2 || y == 3), false};
  });
  for (const int sign : {1, -1}) {
    auto finds = reference::make_grid<int>(kReduced.width, kReduced.height, [&](int, int) {
      const int kind = random(0, 99);
      return kind < 20 ? stereo::kNoDisparity : sign * (8 * stereo::kOnePixel + kind / 99);
    });
    Grid<float> expected(kMap.width, kMap.height, 7);
    const auto disparity = upload(expected);
    const auto args_with = [&](const auto& place, Raster<float> map) {
      return stereo::VerdictArgs{kMap,
                                 {8, 16},
                                 count,
                                 place(cells),
                                 place(standings),
                                 {kReduced, place(finds), place(near_cells), sign, 32, 100},
                                 map_of(map),
                                 {}};
    };
    const auto args = args_with([&](auto& grid) { return upload(grid); }, disparity);
    run([&](const auto& backend) { apply_verdict(backend, args); });
    const auto plain = args_with([](auto& grid) { return on_host(grid); }, on_host(expected));
    for (int y = 0; y < kMap.height; y += 4) {
      for (int x = 0; x < kMap.width; x += 4) plain.judge_block(x, y, plain.keeps_pixel(x, y));
    }
    EXPECT_TRUE(std::ranges::any_of(expected.values, [](float value) { return value > 32; }));
    EXPECT_TRUE(same_bits(download(disparity, kMap), expected));
  }
}

// The CPU looks at few segments, until it meets a suspect.
TEST_P(SafeguardStages, BarsOfEveryLengthAndPlaceAreFound) {
  constexpr Size kTile{330, 120};
  constexpr Size kMap{280, 116};
  constexpr Offset kOrigin{24, 4};
  const Size segments = stereo::segments_for(kTile);
  auto gradients = random_grid<Gradient>(kTile, 1, 255);
  Grid<stereo::Disparity> main_match(kTile.width, kTile.height, stereo::kNoDisparity);
  Grid<stereo::Winner> winners(segments.width, segments.height);
  auto rivals = reference::make_grid<stereo::Rivals>(
      segments.width, segments.height,
      [&](int, int) { return stereo::make_rivals(0, 0, random(0, 5) == 0 ? 0 : 50); });
  Grid<float> expected(kMap.width, kMap.height, -1);
  const auto disparity = upload(expected);
  const auto args_with = [&](const auto& place, Raster<float> map) {
    return stereo::InsertBarsArgs{kMap,
                                  kOrigin,
                                  {0, 1},
                                  1,
                                  {place(winners), place(rivals)},
                                  {kTile.width, place(gradients), place(gradients)},
                                  place(main_match),
                                  map_of(map),
                                  {}};
  };
  const auto args = args_with([&](auto& grid) { return upload(grid); }, disparity);
  run([&](const auto& backend) { insert_bars(backend, args); });
  const auto plain = args_with([](auto& grid) { return on_host(grid); }, on_host(expected));
  for (int y = 0; y < kMap.height; y += 2) {
    for (int x = 0; x < kMap.width; x += stereo::kSegment) plain.insert(x, y);
  }
  EXPECT_GT(std::ranges::count(expected.values, 0.0F), kMap.area() / 4);
  EXPECT_TRUE(same_bits(download(disparity, kMap), expected));
}

COSTVOL_RUN_ON(SafeguardStages, all_backends());

}  // namespace
}  // namespace costvol::test
