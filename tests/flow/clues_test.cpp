// The steps of kernels/flow/clues.h, against plain loops.
#include "tests/flow/fixture.h"

namespace costvol::test {
namespace {

class FlowClues : public FlowStepTest {
 protected:
  flow::FixedFlow fixed_flow(Size size) {
    return {raster<std::int32_t>(size), raster<std::int32_t>(size)};
  }

  template <class VectorAt>
  void expect_fixed(const flow::FixedFlow& actual, Size size, const VectorAt& vector_at) {
    const auto expected = [&](double Vector::*part) {
      return reference::make_grid<std::int32_t>(size.width, size.height, [&](int x, int y) {
        return 256 * std::min<double>(vector_at(x, y).*part, flow::kLongestFixedFlow);
      });
    };
    EXPECT_TRUE(same_bits(download(actual.u, size), expected(&Vector::u)));
    EXPECT_TRUE(same_bits(download(actual.v, size), expected(&Vector::v)));
  }
};

TEST_P(FlowClues, AreGivenAndTakenBack) {
  for (const Size size : kStageSizes) {
    const Size cells = flow::cells_of(size);
    const Field dense = random_field(size, 30);
    const Grid<Colour> colour = random_guide(size);
    const auto lengths = random_grid<std::int32_t>(cells, 0, 700);
    const auto routes = reference::grid_like<flow::Route>(
        lengths, [&](int x, int y) { return flow::route_of_length(lengths(x, y)) + 5; });
    const reference::FlowMatches forward = random_matches(cells, 30);
    const reference::FlowMatches backward = random_matches(cells, 30);
    const flow::GiveClues step{size,
                               cells,
                               upload(colour),
                               split_field(dense),
                               upload(routes),
                               upload_matches(forward),
                               upload_matches(backward),
                               {raster<std::int32_t>(size), fixed_flow(size)},
                               {raster<std::int32_t>(size), fixed_flow(size)},
                               fixed_flow(size)};
    compute(step);

    const auto has_match = [&](int x, int y) {
      return forward.flow.clamped(x / 4, y / 4) != reference::kUnmatched;
    };
    const auto tags = [&](const auto& trust_at) {
      return reference::grid_like<std::int32_t>(
          colour, [&](int x, int y) { return colour(x, y) | trust_at(x, y) << 24; });
    };
    expect_fixed(step.first.flow, size, dense);
    expect_fixed(step.second.flow, size, [&](int x, int y) {
      return has_match(x, y) ? forward.flow.clamped(x / 4, y / 4) : dense(x, y);
    });
    expect_fixed(step.way_back, size,
                 [&](int x, int y) { return backward.flow.clamped(x / 4, y / 4); });
    EXPECT_TRUE(same_bits(download(step.first.tags, size), tags([&](int x, int y) {
                            return std::max(127 - lengths.clamped(x / 4, y / 4) / 4, 0);
                          })));
    EXPECT_TRUE(same_bits(download(step.second.tags, size), tags([&](int x, int y) {
                            return has_match(x, y)
                                       ? std::max(127 - forward.cost.clamped(x / 4, y / 4), 32)
                                       : 0;
                          })));

    const flow::DenseFlow again{split_raster<float>(size), split_raster<float>(size)};
    compute(flow::TakeRefined{size, step.first.flow, again});
    EXPECT_TRUE(is_near(joined_field(again), dense, 0));
  }
}

COSTVOL_RUN_ON(FlowClues, all_backends());

}  // namespace
}  // namespace costvol::test
