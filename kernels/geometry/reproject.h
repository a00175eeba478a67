// From disparity to depth and points. No operations are fused, so every back end has the same bits.
#pragma once

#include "core/depth_formats.h"
#include "kernels/geometry/remap.h"

namespace costvol::geometry {

struct Point {
  float x;
  float y;
  float z;
};

struct Projection {
  float focal_baseline;
  float doffs;
  float cx;
  float cy;
  float per_fx;
  float per_fy;
  float min_depth;  ///< Above 0.
  float max_depth;  ///< Finite.
  float transform[3][4];

  /// As in ROS's REP 118: -infinity is too near, and +infinity too far.
  COSTVOL_HOST_DEVICE float depth(float disparity) const {
    const float z = focal_baseline / (disparity + doffs);
    if (disparity + doffs <= 0 || z > max_depth) return INFINITY;
    return z < min_depth ? -INFINITY : z >= min_depth ? z : NAN;
  }

  /// No doubt hides what is too near.
  COSTVOL_HOST_DEVICE static float doubted(float depth) { return depth < 0 ? depth : NAN; }

  COSTVOL_HOST_DEVICE Point point(int x, int y, float depth) const {
    const float z = fabsf(depth) <= max_depth ? depth : NAN;
    const float right = (static_cast<float>(x) - cx) * per_fx * z;
    const float down = (static_cast<float>(y) - cy) * per_fy * z;
    const auto along = [&](const float(&row)[4]) {
      return row[0] * right + row[1] * down + row[2] * z + row[3];
    };
    return {along(transform[0]), along(transform[1]), along(transform[2])};
  }
};

/// Maps and views with null data are absent.
struct ReprojectArgs {
  Size size;
  Projection projection;
  FloatMap disparity;
  FloatMap confidence;
  float min_confidence;

  /// If they are given, pixels that either camera did not see lose their disparity and confidence.
  /// Otherwise those two are only read.
  Raster<const std::int32_t> left_places;
  Raster<const std::int32_t> right_places;
  const std::int32_t* unseen_rows;  ///< Not 0 where a row has such pixels, which few do.

  SourceImage image;
  WhiteLevel white;
  bool is_bgr;

  FloatMap metres;
  std::uint16_t* millimetres;  ///< With the strides of `metres`.
  FloatMap cloud;              ///< The first float of each point.
  std::int64_t word_stride;
  int words;

  COSTVOL_HOST_DEVICE bool has_unseen(int y) const {
    return unseen_rows != nullptr && unseen_rows[y] != 0;
  }

  COSTVOL_HOST_DEVICE bool is_unseen(int x, int y, float d) const {
    const float match = static_cast<float>(x) - d + 0.5F;
    const bool is_in_row = match >= 0 && match < static_cast<float>(size.width);
    return left_places(x, y) == RemapTable::kOutside ||
           (is_in_row && right_places(static_cast<int>(match), y) == RemapTable::kOutside);
  }

  COSTVOL_HOST_DEVICE void forget(int x, int y) const {
    disparity(x, y) = NAN;
    if (confidence.data != nullptr) confidence(x, y) = 0;
  }

  /// As PCL packs it. `colour` is that of `convert_pixel`, with the first channel lowest.
  COSTVOL_HOST_DEVICE std::uint32_t packed(Colour colour) const {
    // Bytes 0 and 2 change places, and byte 3 becomes an opaque alpha.
    const Colour swapped = (colour & 255) << 16 | (colour & 0xFF00) | colour >> 16;
    return 0xFF000000 | (is_bgr ? colour : swapped);
  }
};

void reproject(const Cpu& cpu, const ReprojectArgs& args);
void reproject(const Cuda& cuda, const ReprojectArgs& args);

}  // namespace costvol::geometry
