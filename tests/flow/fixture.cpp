#include "tests/flow/fixture.h"

#include <algorithm>
#include <cmath>

namespace costvol::test {
namespace {

Grid<float> plane_of(const reference::Field& field, double reference::Vector::*component) {
  return reference::grid_like<float>(field, [&](int x, int y) { return field(x, y).*component; });
}

reference::Field field_of(const Grid<float>& u, const Grid<float>& v) {
  return reference::grid_like<reference::Vector>(u, [&](int x, int y) {
    return reference::Vector{u(x, y), v(x, y)};
  });
}

}  // namespace

void FlowStepTest::compute(const flow::FlowStep& step) {
  run([&](const auto& backend) { flow::run(backend, step); });
}

flow::DenseFlow FlowStepTest::split_field(const Field& field) {
  return {split(plane_of(field, &Vector::u)), split(plane_of(field, &Vector::v))};
}

reference::Field FlowStepTest::joined_field(const flow::DenseFlow& field) {
  return field_of(joined(field.u), joined(field.v));
}

FlowStepTest::VectorRasters FlowStepTest::upload_field(const Field& field) {
  return {upload(plane_of(field, &Vector::u)), upload(plane_of(field, &Vector::v))};
}

reference::Field FlowStepTest::download_field(const VectorRasters& field, Size size) {
  return field_of(download(field.u, size), download(field.v, size));
}

flow::Seeds FlowStepTest::upload_seeds(const Grid<Seed>& seeds) {
  const auto part = [&](int Seed::*member) { return upload(reference::part_of(seeds, member)); };
  return {{part(&Seed::u), part(&Seed::v)}, part(&Seed::cost)};
}

Grid<reference::Seed> FlowStepTest::download_seeds(const flow::Seeds& seeds, Size cells) {
  const auto u = download(seeds.flow.u, cells);
  const auto v = download(seeds.flow.v, cells);
  const auto cost = download(seeds.cost, cells);
  return reference::grid_like<Seed>(u, [&](int x, int y) {
    return Seed{u(x, y), v(x, y), cost(x, y)};
  });
}

flow::CellMatches FlowStepTest::upload_matches(const reference::FlowMatches& matches) {
  return {upload_field(matches.flow), upload(matches.cost)};
}

flow::DescribedPair FlowStepTest::described(const reference::FeaturePair& pair) {
  return {pair.kind, pair.image(), split(pair.own), split(pair.other)};
}

Grid<float> FlowStepTest::random_floats(Size size, double low, double high) {
  return reference::make_grid<float>(size.width, size.height, [&](int, int) {
    return std::lerp(low, high, random(0, 4096) / 4096.0);
  });
}

reference::Vector FlowStepTest::random_vector(int reach) {
  const auto component = [&] { return (2 * random(-4 * reach, 4 * reach - 1) + 1) / 8.0; };
  return {component(), component()};
}

reference::Field FlowStepTest::random_field(Size size, int reach) {
  return reference::make_grid<Vector>(size.width, size.height,
                                      [&](int, int) { return random_vector(reach); });
}

reference::FlowMatches FlowStepTest::random_matches(Size cells, int reach) {
  Field field = random_field(cells, reach);
  for (Vector& match : field.values) match = random(0, 4) == 0 ? reference::kUnmatched : match;
  return {field, random_grid<std::int32_t>(cells, 0, 40)};
}

reference::FeaturePair FlowStepTest::random_features(MatchingCost cost, Size image) {
  const auto features = [&] {
    const auto [width, height] = flow::features_size(image);
    return reference::make_grid<flow::Feature>(width, height, [&](int, int) {
      return (128 + 30 * random(-2, 2)) * 256 + 128 + 45 * random(-1, 1);
    });
  };
  return {cost, features(), features()};
}

reference::FeaturePair FlowStepTest::related_features(MatchingCost cost, Size image) {
  constexpr int kPatch = 12;
  const Size size = flow::features_size(image);
  const auto own = random_grid<flow::Feature>(size, 0, 0xFFFF);
  const auto changed_tenths = random_grid<int>(tiles_for(size, {kPatch, kPatch}), 0, 10);
  const auto other = reference::grid_like<flow::Feature>(own, [&](int x, int y) {
    return random(0, 9) < changed_tenths(x / kPatch, y / kPatch) ? random(0, 0xFFFF) : own(x, y);
  });
  return {cost, own, other};
}

Grid<reference::Seed> FlowStepTest::random_seeds(const reference::FeaturePair& pair, Offset reach) {
  const Size cells = flow::cells_of(pair.image());
  return reference::make_grid<Seed>(cells.width, cells.height, [&](int x, int y) {
    const int u = random(-reach.x, reach.x);
    const int v = random(-reach.y, reach.y);
    return Seed{u, v, pair.cost(x, y, u, v)};
  });
}

testing::AssertionResult FlowStepTest::is_near(const Grid<float>& actual,
                                               const Grid<float>& expected, double tolerance) {
  if (actual.width != expected.width || actual.height != expected.height) {
    return testing::AssertionFailure() << "the sizes differ";
  }
  for (int y = 0; y < actual.height; ++y) {
    for (int x = 0; x < actual.width; ++x) {
      const double wanted = expected(x, y);
      if (std::abs(actual(x, y) - wanted) <= tolerance * std::max(std::abs(wanted), 1.0)) continue;
      return testing::AssertionFailure()
             << "at (" << x << ", " << y << ") of " << actual.width << "x" << actual.height << ": "
             << actual(x, y) << ", not " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult FlowStepTest::is_near(const Field& actual, const Field& expected,
                                               double tolerance) {
  for (const auto component : {&Vector::u, &Vector::v}) {
    auto result = is_near(plane_of(actual, component), plane_of(expected, component), tolerance);
    if (!result) return result << (component == &Vector::u ? " in u" : " in v");
  }
  return testing::AssertionSuccess();
}

}  // namespace costvol::test
