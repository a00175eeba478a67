// What the flow stages hand to each other, and how a step says what it runs over.
#pragma once

#include "kernels/common/image.h"
#include "kernels/common/split_raster.h"

namespace costvol::flow {

/// A step is a struct of arguments, with a `size` and one of these as its `kDomain`.
enum class Domain {
  pixels,  ///< Lanes of every other column, for split rasters.
  cells,   ///< Lanes of neighbouring cells.
  single,  ///< One position at a time, for work that vectors do not help.
};

/// Runs a step from the first image to the second and from the second to the first, as one job.
template <class Step>
struct BothWays {
  Step forward;
  Step backward;
};

template <class T>
struct Vector2 {
  T u;
  T v;
};

using GreyImage = SplitRaster<Grey>;
/// For each pixel, in pixels.
using DenseFlow = Vector2<SplitRaster<float>>;

/// Matches are sought, and motion models fitted, for the centres of square cells.
inline constexpr int kCellShift = 2;
inline constexpr int kCellSide = 1 << kCellShift;
inline constexpr int kCellCentre = kCellSide / 2;

/// The cells whose centre is inside the image, and at least one.
inline Size cells_of(Size image) {
  const auto count = [](int side) { return larger(1, (side + kCellCentre - 1) / kCellSide); };
  return {count(image.width), count(image.height)};
}

COSTVOL_HOST_DEVICE inline int centre_of_cell(int cell, int image_side) {
  return smaller(cell * kCellSide + kCellCentre, image_side - 1);
}

/// Far from every real flow, so that a cell with no match agrees with none. Unlike NaN, it can be
/// multiplied by a weight of zero.
inline constexpr float kNoMatch = 1e7F;

/// A sub-pixel match, or kNoMatch, for each cell.
struct CellMatches {
  Vector2<Raster<float>> flow;
  Raster<std::int32_t> cost;
};

/// A caller's float32 (height, width, 2) field. Null data means that there is none.
struct FlowView {
  Vector2<FloatMap> maps;

  static FlowView of(const ConstView& view) {
    if (!view) return {};
    // The steps that take a caller's input only read it.
    auto* const u = const_cast<float*>(static_cast<const float*>(view.data()));
    const Dims& strides = view.strides();
    return {{{u, strides[0], strides[1]}, {u + strides[2], strides[0], strides[1]}}};
  }
};

}  // namespace costvol::flow
