// The steps of kernels/flow/variational.h, one by one, against plain loops.
#include <cmath>
#include <utility>

#include "tests/flow/fixture.h"

namespace costvol::test {
namespace {

class FlowRefinement : public FlowStepTest {
 protected:
  flow::FlowEquations equations_with(const SplitRaster<float>& links) {
    // The change must be cleared, so it does not start as zeros.
    const auto plane = [&] { return split(random_floats(links.size, 1, 2)); };
    return {links, {plane(), plane()}, plane(), plane(), plane(), {plane(), plane()}};
  }
};

TEST_P(FlowRefinement, WeighLinks) {
  for (const Size size : kStageSizes) {
    for (const float least_slope : {0.03F, 2.0F}) {
      const auto image = random_grid<Grey>(size, 0, 20000);
      const Field field = random_field(size, 1);
      const flow::WeighLinks step{size, least_slope, split(image), split_field(field),
                                  split_raster<float>(size)};
      compute(step);
      EXPECT_TRUE(
          is_near(joined(step.links), reference::weigh_links(image, field, least_slope), 1e-6));
    }
  }
}

TEST_P(FlowRefinement, Linearise) {
  for (const Size size : kStageSizes) {
    // The small constants count where texture is faint, or where the images nearly agree.
    for (const auto& [brightest, noise] : {std::pair{40000, 20000}, {1500, 500}, {9000, 20}}) {
      const auto first = random_grid<Grey>(size, 0, brightest);
      auto warped = first;
      for (Grey& grey : warped.values) grey += random(0, noise);
      const Field field = random_field(size, 3);
      const Grid<float> links = random_floats(size, 0.05, 2);
      const flow::Linearise step{size, split(first), split(warped), split_field(field),
                                 equations_with(split(links))};
      compute(step);
      const reference::Equations expected = reference::linearise(first, warped, field, links);
      const flow::FlowEquations& found = step.equations;
      EXPECT_TRUE(is_near(joined(found.alone.u), expected.alone_u, 1e-4));
      EXPECT_TRUE(is_near(joined(found.alone.v), expected.alone_v, 1e-4));
      EXPECT_TRUE(is_near(joined(found.uu), expected.uu, 1e-4));
      EXPECT_TRUE(is_near(joined(found.uv), expected.uv, 1e-4));
      EXPECT_TRUE(is_near(joined(found.vv), expected.vv, 1e-4));
      EXPECT_TRUE(is_near(joined_field(found.change), Field(size.width, size.height), 0));
    }
  }
}

TEST_P(FlowRefinement, Relax) {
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

TEST_P(FlowRefinement, FindsASmallShiftThatAlsoBrightens) {
  constexpr Size kSize{48, 40};
  constexpr Vector kShift{0.3, -0.2};
  const auto waves = [&](Vector by, double brightness) {
    return split(reference::make_grid<Grey>(kSize.width, kSize.height, [&](int x, int y) {
      const Vector at = Vector{1.0 * x, 1.0 * y} - by;
      return brightness + 9000 * (std::sin(at.dot({0.5, 0.2})) + std::sin(at.dot({-0.1, 0.6})));
    }));
  };
  const flow::GreyImage first = waves({}, 25000);
  const flow::DenseFlow field = split_field({kSize.width, kSize.height});
  const flow::FlowEquations equations = equations_with(split_raster<float>(kSize));
  compute(flow::WeighLinks{kSize, 0.1F, first, field, equations.links});
  compute(flow::Linearise{kSize, first, waves(kShift, 32000), field, equations});
  const auto found = reference::relax(
      {joined(equations.links), joined(equations.alone.u), joined(equations.alone.v),
       joined(equations.uu), joined(equations.uv), joined(equations.vv)},
      50);
  // The repeated border does not move with the waves.
  for (int y = 12; y < kSize.height - 12; ++y) {
    for (int x = 12; x < kSize.width - 12; ++x) {
      ASSERT_NEAR(found.u(x, y), kShift.u, 0.03);
      ASSERT_NEAR(found.v(x, y), kShift.v, 0.03);
    }
  }
}

COSTVOL_RUN_ON(FlowRefinement, all_backends());

}  // namespace
}  // namespace costvol::test
