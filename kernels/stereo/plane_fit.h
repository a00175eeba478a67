// Fits a plane to each tile of the disparity map, so that the median can follow slanted surfaces.
//
// A tile looks at a square grid of samples that reaches into its neighbours. Of a fixed set of
// planes through those samples, the one with the most inliers is polished by least squares.
#pragma once

#include <cstdint>

#include "core/backend.h"
#include "kernels/stereo/disparity.h"

namespace costvol::stereo {

inline constexpr int kPlaneTile = 16;
inline constexpr int kSampleGrid = 8;
inline constexpr int kPlaneSamples = kSampleGrid * kSampleGrid;
inline constexpr int kSampleSpacing = 4;
inline constexpr int kPlaneGuesses = 32;
inline constexpr int kPolishRounds = 2;
inline constexpr Disparity kInlierDistance = kOnePixel;
/// A plane with fewer inliers is not trusted, and its tile counts as flat.
inline constexpr int kLeastInliers = 20;
/// Per grid step. Anything steeper is a depth edge.
inline constexpr int kMaxPlaneSlope = 3 * kSampleSpacing * kOnePixel / 2;

/// Two 16-bit integers: the change of disparity per pixel along x (low) and y (high).
using Slopes = std::int32_t;

COSTVOL_HOST_DEVICE constexpr int slope_x(Slopes slopes) {
  return static_cast<std::int16_t>(slopes & 0xFFFF);
}
COSTVOL_HOST_DEVICE constexpr int slope_y(Slopes slopes) { return slopes >> 16; }

struct FitPlanesArgs {
  Size size;
  Raster<const Disparity> disparity;
  Raster<Slopes> slopes;  ///< Every pixel gets its tile's.
};

/// In the coordinates of the sample grid.
struct GridPlane {
  int per_column = 0;
  int per_row = 0;
  Disparity origin = -kNoDisparity / 2;  ///< The default is near no sample, absent or real.

  COSTVOL_HOST_DEVICE Disparity at(int sample) const {
    return origin + per_column * (sample % kSampleGrid) + per_row * (sample / kSampleGrid);
  }
  COSTVOL_HOST_DEVICE bool holds(int sample, Disparity value) const {
    return magnitude(value - at(sample)) <= kInlierDistance;
  }
};

COSTVOL_HOST_DEVICE inline Disparity tile_sample(const FitPlanesArgs& args, int tile_x, int tile_y,
                                                 int sample) {
  constexpr int kFirst = (kPlaneTile - (kSampleGrid - 1) * kSampleSpacing) / 2;
  const int x = tile_x * kPlaneTile + kFirst + sample % kSampleGrid * kSampleSpacing;
  const int y = tile_y * kPlaneTile + kFirst + sample / kSampleGrid * kSampleSpacing;
  return args.size.contains(x, y) ? args.disparity(x, y) : kNoDisparity;
}

/// Each guess is anchored at one black square of the grid. Its slopes come from the samples two
/// steps away; where one of those is missing or across an edge, that slope is 0.
COSTVOL_HOST_DEVICE inline GridPlane guess_plane(const Disparity* samples, int guess) {
  const int row = 2 * guess / kSampleGrid;
  const int column = 2 * guess % kSampleGrid + row % 2;
  const int anchor = row * kSampleGrid + column;
  if (samples[anchor] == kNoDisparity) return {};
  const auto slope_toward = [&](int partner, int steps) {
    const int slope = (samples[partner] - samples[anchor]) / steps;
    return magnitude(slope) <= kMaxPlaneSlope ? slope : 0;
  };
  // Flipping bit 1 of a column or row moves it two steps, and never off the grid.
  const int per_column = slope_toward(anchor ^ 2, (column ^ 2) - column);
  const int per_row = slope_toward(anchor ^ (2 * kSampleGrid), (row ^ 2) - row);
  return {per_column, per_row, samples[anchor] - per_column * column - per_row * row};
}

/// Sums over a plane's inliers, of their grid position (x, y) and their distance z from it.
struct PlaneMoments {
  int n = 0, x = 0, y = 0, z = 0, xx = 0, xy = 0, yy = 0, xz = 0, yz = 0;

  COSTVOL_HOST_DEVICE void add(const GridPlane& plane, int sample, Disparity value) {
    const int inlier = plane.holds(sample, value) ? 1 : 0;
    const int column = inlier * (sample % kSampleGrid);
    const int row = inlier * (sample / kSampleGrid);
    const int distance = inlier * (value - plane.at(sample));
    n += inlier, x += column, y += row, z += distance;
    xx += column * column, xy += column * row, yy += row * row;
    xz += column * distance, yz += row * distance;
  }
};

/// Needs kLeastInliers, which cannot all lie on one line.
COSTVOL_HOST_DEVICE inline GridPlane polish_plane(const GridPlane& plane, const PlaneMoments& m) {
  const std::int64_t xx = m.n * m.xx - m.x * m.x;
  const std::int64_t xy = m.n * m.xy - m.x * m.y;
  const std::int64_t yy = m.n * m.yy - m.y * m.y;
  const std::int64_t xz = m.n * m.xz - m.x * m.z;
  const std::int64_t yz = m.n * m.yz - m.y * m.z;
  const std::int64_t determinant = xx * yy - xy * xy;
  const auto per_column = static_cast<int>((xz * yy - yz * xy) / determinant);
  const auto per_row = static_cast<int>((yz * xx - xz * xy) / determinant);
  return {plane.per_column + per_column, plane.per_row + per_row,
          plane.origin + (m.z - per_column * m.x - per_row * m.y) / m.n};
}

/// `moments_of(plane)` sums over the tile's samples, in whatever way suits the back end.
template <class MomentsOf>
COSTVOL_HOST_DEVICE Slopes polished_slopes(GridPlane plane, const MomentsOf& moments_of) {
  for (int round = 0; round < kPolishRounds; ++round) {
    const PlaneMoments moments = moments_of(plane);
    if (moments.n < kLeastInliers) return 0;
    plane = polish_plane(plane, moments);
  }
  // As Slopes. The mask keeps the low half's sign out of the high half.
  return plane.per_row / kSampleSpacing * 65536 + (plane.per_column / kSampleSpacing & 0xFFFF);
}

/// Among guesses with equally many inliers, the first wins.
void fit_planes(const Cpu& cpu, const FitPlanesArgs& args);
void fit_planes(const Cuda& cuda, const FitPlanesArgs& args);

}  // namespace costvol::stereo
