// Makes and spoils images, with the same result on every machine.
#pragma once

#include <array>
#include <functional>

#include "costvol/array.h"
#include "tests/support/grid.h"

namespace costvol::test {

/// Random values on a lattice of `grain` pixels, interpolated. From 0 to 255 at any position.
double texture(double x, double y, int seed, double grain = 2);

/// An image of `value_at(x, y, channel)`, rounded for the integer types.
Array render(int width, int height, int channels, DType dtype,
             const std::function<double(int, int, int)>& value_at);

/// Grey levels, or a disparity map.
using Picture = reference::Grid<float>;
/// Left and right.
using Pictures = std::array<Picture, 2>;

Array as_image(const Picture& picture, DType dtype = DType::uint8);
Picture as_picture(const ConstView& image);

Picture with_noise(const Picture& picture, double gain, double sigma, int seed);
/// Moved down, turned clockwise and enlarged by a share, about its centre.
Picture knocked(const Picture& picture, double rows, double degrees = 0, double scale = 0);

/// A flat rectangle, at its place in the left image.
struct Thing {
  int x;
  int y;
  int width;
  int height;
  int disparity;
  std::function<double(int x, int y)> grey;
};

/// Each camera adds noise of its own.
void paste(Pictures& pair, const Thing& thing);

}  // namespace costvol::test
