// The steps of kernels/flow/output.h, one by one, against plain loops.
#include "tests/flow/fixture.h"
#include "tests/flow/scenes.h"

namespace costvol::test {
namespace {

class FlowOutput : public FlowStepTest {
 protected:
  // Outputs are strided, so each goes into the even columns of a raster that holds this.
  static constexpr int kUntouched = 7;

  template <class T>
  Raster<T> twice_as_wide(Size size) {
    return upload(Grid<T>(2 * size.width, size.height, kUntouched));
  }

  template <class T>
  Grid<T> even_columns(Raster<T> wide, Size size) {
    const Grid<T> all = download(wide, {2 * size.width, size.height});
    const auto columns = [&](int parity) {
      return reference::make_grid<T>(size.width, size.height,
                                     [&](int x, int y) { return all(2 * x + parity, y); });
    };
    EXPECT_TRUE(same_bits(columns(1), Grid<T>(size.width, size.height, kUntouched)));
    return columns(0);
  }
};

TEST_P(FlowOutput, Flow) {
  for (const Size size : kStageSizes) {
    const Grid<float> u = random_floats(size, -50, 50);
    const Grid<float> v = random_floats(size, -50, 50);
    // The plane of v lies below that of u.
    const Raster<float> planes = twice_as_wide<float>({size.width, 2 * size.height});
    const View view(planes.data, {size.height, size.width, 2},
                    {planes.stride, 2, size.height * planes.stride}, context.device());
    compute(flow::WriteFlow{size, {split(u), split(v)}, flow::FlowView::of(view)});
    EXPECT_TRUE(same_bits(even_columns(planes, size), u));
    EXPECT_TRUE(same_bits(even_columns<float>({planes.row(size.height), planes.stride}, size), v));
  }
}

TEST_P(FlowOutput, Confidence) {
  for (const Size size : kStageSizes) {
    for (const MatchingCost cost : kFlowCosts) {
      const Size cells = flow::cells_of(size);
      const reference::FeaturePair features = related_features(cost, size);
      const Field field = random_field(size, 1);
      auto lengths = random_grid<std::int32_t>(cells, 0, 1000);
      for (std::int32_t& length : lengths.values)
        length = length > 900 ? flow::kEndlessLength : length;
      const auto routes = reference::grid_like<flow::Route>(lengths, [&](int x, int y) {
        return flow::route_of_length(lengths(x, y)) + random(0, 999);
      });
      const Raster<float> to = twice_as_wide<float>(size);
      compute(flow::WriteConfidence{size,
                                    cells,
                                    described(features),
                                    upload(routes),
                                    split_field(field),
                                    {to.data, to.stride, 2}});
      EXPECT_TRUE(is_near(even_columns(to, size),
                          reference::flow_confidence(features, lengths, field), 1e-6));
    }
  }
}

TEST_P(FlowOutput, Occlusion) {
  for (const Size size : kStageSizes) {
    // The tolerance grows with the flow.
    for (const Vector drift : {Vector{}, Vector{30, -5}}) {
      const auto drifting = [](Field field, Vector by) {
        for (Vector& vector : field.values) {
          if (vector != reference::kUnmatched) vector = vector + by;
        }
        return field;
      };
      const Size cells = flow::cells_of(size);
      const Field forward = drifting(random_matches(cells, 3).flow, drift);
      const Field backward = drifting(random_matches(cells, 3).flow, drift * -1);
      const Field field = drifting(random_field(size, 2), drift);
      const auto to = twice_as_wide<std::uint8_t>(size);
      compute(flow::WriteOcclusion{size,
                                   cells,
                                   {upload_field(forward), {}},
                                   {upload_field(backward), {}},
                                   split_field(field),
                                   to.data,
                                   to.stride,
                                   2});
      EXPECT_TRUE(
          same_bits(even_columns(to, size), reference::flow_occlusion(forward, backward, field)));
    }
  }
}

COSTVOL_RUN_ON(FlowOutput, all_backends());

}  // namespace
}  // namespace costvol::test
