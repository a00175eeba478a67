// The kernels from images to checked disparities, bit for bit against the reference.
#include <limits>

#include "kernels/stereo/census_cost.h"
#include "kernels/stereo/select.h"
#include "tests/stereo/scenes.h"
#include "tests/support/stage_fixture.h"

namespace costvol::test {
namespace {

using stereo::Candidates;
using stereo::Penalties;

struct VolumeCase {
  Size size;
  Candidates candidates;
};

// Each count stands for another path on some back end, or for the edge of one.
constexpr VolumeCase kVolumeCases[] = {
    {{1, 1}, {0, 1}},        {{5, 3}, {-2, 2}},        {{2, 70}, {0, 37}},   {{67, 35}, {3, 64}},
    {{130, 18}, {-7, 128}},  {{33, 34}, {-90, 129}},   {{70, 5}, {80, 192}}, {{41, 19}, {0, 256}},
    {{37, 11}, {-150, 300}}, {{19, 10}, {-500, 1000}}, {{9, 6}, {-9, 1024}}, {{7, 5}, {-600, 1100}},
    {{99, 9}, {0, 70}},      {{35, 7}, {-5, 96}},      {{64, 6}, {0, 32}},   {{18, 3}, {0, 160}}};

constexpr Penalties kPenaltyCases[] = {{4, 8, 110}, {28, 28, 190}, {63, 0, 192}, {0, 63, 0}};

// Stands for a caller's own volume.
class StoredCost final : public stereo::CostSource {
 public:
  StoredCost(const Context& context, stereo::Volume costs) : context_(context), costs_(costs) {}

  void fill(const stereo::StripRow& row) const override {
    std::copy_n(costs_.at(row.first_column, row.y), row.columns * row.pitch, row.costs);
  }
  void fill(const Cuda& /*cuda*/, const stereo::Volume& volume) const override {
    copy(context_, ConstView(costs_.data, {costs_.bytes()}, context_.device()),
         View(volume.data, {volume.bytes()}, context_.device()));
  }

 private:
  const Context& context_;
  stereo::Volume costs_;
};

class MatchingStages : public StageTest {
 protected:
  reference::Features random_features(Size size) {
    return {random_grid<Census>(size, 0, 65535),
            reference::make_grid<stereo::Gradient>(size.width, size.height, [&](int, int) {
              return random(0, 3) == 0 ? random(1, 255) : random(110, 150);
            })};
  }
  stereo::Features upload_features(const reference::Features& features) {
    return {upload(features.census), upload(features.gradient)};
  }

  void check_conversion(const ConstView& host, const ConstView& image, float white) {
    const Size size = size_of_image(image);
    const ConvertImageArgs args{
        as_source_image(image), {white}, raster<Grey>(size), raster<Colour>(size)};
    run([&](const auto& backend) { convert_image(backend, args); });
    const reference::Image expected = reference::convert_image(host, white);
    EXPECT_TRUE(same_bits(download(args.grey, size), expected.grey));
    EXPECT_TRUE(same_bits(download(args.colour, size), expected.colour));
  }
};

TEST_P(MatchingStages, ConvertImage) {
  const std::pair<DType, float> kinds[] = {{DType::uint8, 255},
                                           {DType::uint8, 200},
                                           {DType::uint16, 4095},
                                           {DType::float32, 1},
                                           {DType::float64, 255}};
  for (const auto& [dtype, white] : kinds) {
    for (int channels = 1; channels <= 4; ++channels) {
      SCOPED_TRACE(to_string(dtype) + " with " + std::to_string(channels));
      const double top = dtype == DType::uint8 ? 255 : 1.1 * white;
      Array image = render(77, 9, channels, dtype,
                           [&](int, int, int) { return top * random(0, 99999) / 99999; });
      if (dtype == DType::float32) {
        image.at<float>(1, 1, 0) = std::numeric_limits<float>::quiet_NaN();
        image.at<float>(2, 2, 0) = std::numeric_limits<float>::infinity();
        image.at<float>(3, 3, 0) = -5;
      }
      check_conversion(image, copy_to(context, image, context.device()), white);
    }
  }
}

TEST_P(MatchingStages, PeakIgnoresAlphaHotPixelsAndValuesThatAreNotFinite) {
  const auto image_with = [&](double peak) {
    return copy_to(context,
                   render(70, 19, 4, DType::float32,
                          [&](int x, int y, int channel) {
                            if (channel == 3) return 9000.0;
                            if (x == 5) {
                              return y == 3 ? std::numeric_limits<double>::infinity()
                                            : std::nan("");
                            }
                            if (x == 20 || (x >= 30 && x < 42 && y > 7)) return 4000.0;
                            if (y == 1 || y == 3 || y == 7) return -peak;
                            return x >= 55 && y >= 12 && channel == 2 ? peak : random(-50, 50);
                          }),
                   context.device());
  };
  const Array dim = image_with(60);
  const Array bright = image_with(300.5);
  const auto peak = upload(Grid<Extremes>(1, 1, {~0U, ~0U}));
  for (const auto& [first, second] : {std::pair{dim, bright}, {bright, dim}}) {
    const ExtremesArgs args{as_source_image(first), as_source_image(second), peak.data};
    run([&](const auto& backend) { find_extremes(backend, args); });
    const Extremes found = download(peak, {1, 1})(0, 0);
    EXPECT_EQ(value_ranked(found.highest), 300.5F);
    EXPECT_EQ(value_ranked(found.negated_lowest), 300.5F);
  }
}

TEST_P(MatchingStages, Describe) {
  for (const Size size : kStageSizes) {
    for (const auto& [highest, step] : {std::pair{3, 1}, {4000, 2}, {65280, 1}}) {
      const Size census_size{size.width, (size.height + step - 1) / step};
      const auto grey = random_grid<Grey>(size, 0, highest);
      const stereo::DescribeArgs args{
          size, step, upload(grey), {raster<Census>(census_size), raster<stereo::Gradient>(size)}};
      run([&](const auto& backend) { describe(backend, args); });
      const reference::Features expected = reference::describe(grey);
      EXPECT_TRUE(same_bits(download(args.features.census, census_size),
                            reference::every_row(expected.census, step)));
      EXPECT_TRUE(same_bits(download(args.features.gradient, size), expected.gradient));
    }
  }
}

// With no penalties there are no messages, so the sums are the costs themselves.
TEST_P(MatchingStages, CensusCost) {
  for (const VolumeCase& each : kVolumeCases) {
    const reference::Features own = random_features(each.size);
    const reference::Features other = random_features(each.size);
    const stereo::CensusCostArgs args{
        each.size, each.candidates, upload_features(own), upload_features(other),
        raster<std::uint8_t>(stereo::census_lookup_size(each.size, each.candidates.count))};
    const stereo::Volume costs = volume(each.size, each.candidates.count);
    run([&](const auto& backend) {
      const stereo::CensusCost cost(backend, args);
      stereo::aggregate_columns(
          backend, {&cost, upload(random_guide(each.size)), {0, 0, 0}, costs, scratch_for(costs)});
    });
    EXPECT_TRUE(same_bits(download(costs, each.candidates.count),
                          reference::census_cost(own, other, each.candidates)));
  }
}

TEST_P(MatchingStages, AggregateColumns) {
  for (const auto& [size, candidates] : kVolumeCases) {
    for (const Penalties penalties : kPenaltyCases) {
      const reference::Costs costs =
          random_costs(size, candidates.count, random(0, 1) == 0 ? 31 : 255);
      const auto guide = random_guide(size);
      const StoredCost source(context, upload(costs));
      const stereo::Volume sums = volume(size, candidates.count);
      const stereo::AggregateColumnsArgs args{&source, upload(guide), penalties, sums,
                                              scratch_for(sums)};
      run([&](const auto& backend) { aggregate_columns(backend, args); });
      EXPECT_TRUE(same_bits(download(sums, candidates.count),
                            reference::aggregate_columns(costs, guide, penalties)));
    }
  }
}

TEST_P(MatchingStages, AggregateRowsAndPickWinners) {
  for (const auto& [size, candidates] : kVolumeCases) {
    for (const Penalties penalties : kPenaltyCases) {
      const reference::Costs costs =
          random_costs(size, candidates.count, random(0, 1) == 0 ? 80 : 255);
      const auto guide = random_guide(size);
      const stereo::Volume stored = upload(costs);
      const stereo::AggregateRowsArgs args{
          stored,
          upload(guide),
          penalties,
          {raster<stereo::Winner>(size), raster<stereo::Rivals>(size)},
          scratch_for(stored)};
      run([&](const auto& backend) { aggregate_rows(backend, args); });
      const reference::Matches expected =
          reference::pick_winners(reference::aggregate_rows(costs, guide, penalties));
      EXPECT_TRUE(same_bits(download(args.matches.winners, size), expected.winners))
          << candidates.count;
      EXPECT_TRUE(same_bits(download(args.matches.rivals, size), expected.rivals))
          << candidates.count;
    }
  }
}

TEST_P(MatchingStages, ProjectAndSelect) {
  for (const Size size : kStageSizes) {
    for (const Candidates candidates : {Candidates{0, 1}, {-3, 7}, {2, 20}}) {
      const reference::Matches matches =
          reference::pick_winners(random_costs(size, candidates.count, random(3, 255)));
      const stereo::Matches stored{upload(matches.winners), upload(matches.rivals)};
      const stereo::ProjectWinnersArgs projection{size, candidates, stored.winners,
                                                  raster<stereo::Winner>(size)};
      run([&](const auto& backend) { project_winners(backend, projection); });
      const auto projected = reference::project_winners(matches.winners, candidates);
      ASSERT_TRUE(same_bits(download(projection.projected, size), projected));

      for (const auto& [sign, uniqueness, tolerance] :
           {std::tuple{0, 0, -1}, {0, 2, 1}, {1, 2, 1}, {-1, 50, 0}}) {
        const stereo::SelectArgs args{size,
                                      candidates,
                                      stored,
                                      projection.projected,
                                      sign,
                                      uniqueness,
                                      tolerance,
                                      raster<stereo::Disparity>(size),
                                      raster<int>(size)};
        run([&](const auto& backend) { select_disparity(backend, args); });
        EXPECT_TRUE(same_bits(download(args.disparity, size),
                              reference::select_disparity(matches, projected, candidates, sign,
                                                          uniqueness, tolerance)));
        EXPECT_TRUE(same_bits(download(args.weights, size), reference::speckle_weights(matches)));
      }
    }
  }
}

COSTVOL_RUN_ON(MatchingStages, all_backends());

}  // namespace
}  // namespace costvol::test
