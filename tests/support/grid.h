// The plain containers of the reference code.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace costvol::reference {

template <class T>
struct Grid {
  int width = 0;
  int height = 0;
  std::vector<T> values;

  Grid() = default;
  Grid(int grid_width, int grid_height, const T& value = {})
      : width(grid_width),
        height(grid_height),
        values(static_cast<std::size_t>(width) * height, value) {}

  bool contains(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }
  T& operator()(int x, int y) { return values[static_cast<std::size_t>(y) * width + x]; }
  const T& operator()(int x, int y) const {
    return values[static_cast<std::size_t>(y) * width + x];
  }
  /// The border repeats outward.
  const T& clamped(int x, int y) const {
    return (*this)(std::clamp(x, 0, width - 1), std::clamp(y, 0, height - 1));
  }
};

/// A grid of `value_at(x, y)`, evaluated row by row.
template <class T, class ValueAt>
Grid<T> make_grid(int width, int height, const ValueAt& value_at) {
  Grid<T> grid(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) grid(x, y) = static_cast<T>(value_at(x, y));
  }
  return grid;
}

template <class T, class Other, class ValueAt>
Grid<T> grid_like(const Grid<Other>& other, const ValueAt& value_at) {
  return make_grid<T>(other.width, other.height, value_at);
}

/// Rows 0, `step`, 2 `step` and so on.
template <class T>
Grid<T> every_row(const Grid<T>& grid, int step) {
  return make_grid<T>(grid.width, (grid.height + step - 1) / step,
                      [&](int x, int y) { return grid(x, step * y); });
}

/// One cost per candidate at each pixel.
using Costs = Grid<std::vector<int>>;

}  // namespace costvol::reference
