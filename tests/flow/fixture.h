// What a test of one flow step needs: its rasters on the back end's device, and random inputs.
#pragma once

#include "tests/flow/reference.h"
#include "tests/support/stage_fixture.h"

namespace costvol::test {

class FlowStepTest : public StageTest {
 protected:
  using Field = reference::Field;
  using Seed = reference::Seed;
  using Vector = reference::Vector;
  using VectorRasters = flow::Vector2<Raster<float>>;

  void compute(const flow::FlowStep& step);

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
    return reference::make_grid<T>(raster.size.width, raster.size.height,
                                   [&](int x, int y) { return rows(raster.place(x), y); });
  }

  flow::DenseFlow split_field(const Field& field);
  Field joined_field(const flow::DenseFlow& field);
  VectorRasters vector_rasters(Size size) { return {raster<float>(size), raster<float>(size)}; }
  VectorRasters upload_field(const Field& field);
  Field download_field(const VectorRasters& field, Size size);
  flow::Seeds upload_seeds(const Grid<Seed>& seeds);
  Grid<Seed> download_seeds(const flow::Seeds& seeds, Size cells);
  flow::CellMatches upload_matches(const reference::FlowMatches& matches);
  flow::DescribedPair described(const reference::FeaturePair& pair);

  Grid<float> random_floats(Size size, double low, double high);
  /// Odd eighths up to `reach`, which floats hold exactly and which are never halfway between
  /// pixels.
  Vector random_vector(int reach);
  Field random_field(Size size, int reach);
  /// A fifth of the cells have no match.
  reference::FlowMatches random_matches(Size cells, int reach);
  /// Few values, so that ties occur.
  reference::FeaturePair random_features(MatchingCost cost, Size image);
  /// At rest, patches of these range from equal to unrelated, so that costs take all their values.
  reference::FeaturePair related_features(MatchingCost cost, Size image);
  /// With their true costs.
  Grid<Seed> random_seeds(const reference::FeaturePair& pair, Offset reach);

  /// `tolerance` is absolute for expected values up to 1, and relative beyond.
  static testing::AssertionResult is_near(const Grid<float>& actual, const Grid<float>& expected,
                                          double tolerance);
  static testing::AssertionResult is_near(const Field& actual, const Field& expected,
                                          double tolerance);
};

}  // namespace costvol::test
