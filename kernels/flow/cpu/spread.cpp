// Threads take whole rows, and then strips of columns, which they walk a row at a time.
#include "kernels/flow/models.h"

namespace costvol::flow {

void spread_models(const Cpu& cpu, const SpreadModels& spread) {
  constexpr int kStripWidth = 32;
  const Raster<Route> routes = spread.routes;
  const Raster<const Colour> colours = spread.colours;
  const int width = spread.size.width;
  const int height = spread.size.height;
  const auto offer = [&](int x, int y, int from_x, int from_y) {
    const int step = step_length(colours(x, y), colours(from_x, from_y));
    routes(x, y) = smaller(routes(x, y), routes(from_x, from_y) + route_of_length(step));
  };
  for (int round = 0; round < SpreadModels::kRounds; ++round) {
    cpu.for_rows(height, [&](int y) {
      for (int x = 0; x < (round == 0 ? width : 0); ++x) routes(x, y) = spread.own_route(x, y);
      for (int x = 1; x < width; ++x) offer(x, y, x - 1, y);
      for (int x = width - 2; x >= 0; --x) offer(x, y, x + 1, y);
    });
    cpu.for_ranges(width, cpu.even_grain(width, kStripWidth), [&](int begin, int end) {
      for (int y = 1; y < height; ++y) {
        for (int x = begin; x < end; ++x) offer(x, y, x, y - 1);
      }
      for (int y = height - 2; y >= 0; --y) {
        for (int x = begin; x < end; ++x) offer(x, y, x, y + 1);
      }
    });
  }
}

}  // namespace costvol::flow
