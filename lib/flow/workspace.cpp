#include "flow/workspace.h"

#include "flow/volume_search.h"
#include "network/workspace.h"

namespace costvol::flow {
namespace {

// Becomes a raster of whatever type a member has.
struct Taker {
  Arena& arena;
  Size size;

  template <class T>
  operator Raster<T>() const {
    return take_raster<T>(arena, size);
  }
  template <class T>
  operator SplitRaster<T>() const {
    return take_split_raster<T>(arena, size);
  }
};

FlowEquations take_equations(Arena& arena, Size size) {
  const Taker pixel{arena, size};
  return {pixel, {pixel, pixel}, pixel, pixel, pixel, {pixel, pixel}};
}

StripeMemory take_stripes(Arena& arena, Size cells) {
  const Taker cell{arena, cells};
  return {{cell, cell, cell}, {cell, cell}, {{cell, cell}, {cell, cell}}};
}

}  // namespace

Workspace::Workspace(Arena& arena, Size image, const Settings& settings)
    : size(image), cells(cells_of(image)), extremes(arena.take<Extremes>(2)) {
  const Taker pixel{arena, size};
  plain_first = pixel;
  plain_second = pixel;
  colour = pixel;
  second_colour = settings.has_refiner ? pixel : colour;
  first = pixel;
  first_blurred = pixel;
  flow = {pixel, pixel};
  for (int level = 0; level < kMaxLevels; ++level) {
    const Taker of_level{arena, size_of_level(size, level)};
    const Taker feature{arena, features_size(of_level.size)};
    grey[level] = of_level;
    blurred[level] = of_level;
    first_features[level] = feature;
    second_features[level] = feature;
    if (settings.rematches > 0 && level <= kQuarterLevel) warped_features[level] = feature;
  }

  const Taker cell{arena, cells};
  const auto affine = [&] {
    return AffineFlow<Raster<float>>{{cell, cell}, {cell, cell}, {cell, cell}};
  };
  cell_colours = cell;
  hint = {cell, cell};
  for (int way = 0; way < 2; ++way) {
    for (Both<Seeds>& each : seeds) each[way] = {{cell, cell}, cell};
    for (auto* each : {&unchecked, &matches, &residuals}) (*each)[way] = {{cell, cell}, cell};
    finds[way] = cell;
  }
  homographies = {affine(), {cell, cell}};
  lengths = cell;
  routes = cell;
  models = {affine(), affine()};

  // The equations' eight rasters of floats have room for any one image, or for all outputs.
  Arena measure;
  take_equations(measure, size);
  Arena measure_stripes;
  take_stripes(measure_stripes, cells);
  scratch.bytes = std::max(
      {measure.used(), measure_stripes.used(), volume_search_bytes(size, settings.cost),
       settings.has_refiner ? bytes_for<network::Workspace>(size, network::Task::flow) : 0});
  scratch.data = arena.take<std::uint8_t>(scratch.bytes);
  Arena for_stripes(scratch.data);
  stripes = take_stripes(for_stripes, cells);
  Arena in_scratch(scratch.data);
  equations = take_equations(in_scratch, size);
}

}  // namespace costvol::flow
