// Made-up stereo pairs, and running the matcher on them.
#pragma once

#include <filesystem>
#include <functional>

#include "costvol/array.h"
#include "costvol/image_size.h"
#include "costvol/stereo.h"
#include "costvol/yuv.h"
#include "tests/stereo/hazards/drawing.h"
#include "tests/stereo/reference.h"

namespace costvol::test {

using reference::Grid;
using reference::StereoResult;

inline constexpr Preset kPresets[] = {Preset::fast, Preset::accurate};

struct Pair {
  Array left;
  Array right;
};

/// A grey 8-bit texture with the same disparity everywhere.
Pair shifted_pair(int width, int height, double disparity, double grain = 2);

/// An 8-bit colour wall at disparity 6, with a box at 22 in its middle third.
Pair box_pair(int width, int height);
inline constexpr int kWallDisparity = 6;
inline constexpr int kBoxDisparity = 22;

/// The repository's own sample.
std::filesystem::path samples_folder();
Pair motorcycle_pair();

/// What a sensor with that pattern records of an RGB image.
Array mosaic_of(const ConstView& rgb, BayerPattern pattern);

/// `sample(x, y, plane)` gives Y, U and V, of which the last two count their own columns and rows.
Array yuv_image(YuvFormat format, ImageSize size, const std::function<int(int, int, int)>& sample);
/// With the first channel for Y, and a tint.
Array yuv_of(const ConstView& image, YuvFormat format);

StereoOptions options_for(Preset preset, DisparityRange range);

/// Gives all three maps. The images go to the matcher's device with their layout unchanged.
StereoResult match(StereoMatcher& matcher, const ConstView& left, const ConstView& right);
StereoResult match(const Context& context, const StereoOptions& options, const ConstView& left,
                   const ConstView& right);
inline StereoResult match(const Context& context, const StereoOptions& options, const Pair& pair) {
  return match(context, options, pair.left, pair.right);
}

void expect_same(const StereoResult& actual, const StereoResult& expected);

Grid<float> to_grid(const Context& context, const ConstView& map);
inline View view_of(Grid<float>& grid) { return {grid.values.data(), {grid.height, grid.width}}; }

/// The share of the pixels in columns [begin, end) that are within `tolerance` of `expected`.
double share_near(const Grid<float>& map, double expected, double tolerance, int begin, int end);
/// The share of the pixels where both maps lack a value, or are within `tolerance`.
double agreement(const Grid<float>& a, const Grid<float>& b, double tolerance);
double mean_of(const Grid<float>& map);

}  // namespace costvol::test
