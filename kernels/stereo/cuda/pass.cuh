// An aggregation pass along one axis, as both of its kernels see it.
#pragma once

#include "kernels/stereo/aggregate.h"

namespace costvol::stereo {

enum class Axis { columns, rows };

template <Axis kAxis>
struct Pass {
  static constexpr int kShift = kAxis == Axis::columns ? kColumnShift : kRowShift;

  Volume costs;
  /// Holds one path's messages until the other arrives. Along columns, it then gets the sums.
  Volume sums;
  Raster<const Colour> guide;
  Penalties penalties;
  Matches matches;  ///< The result along rows.

  COSTVOL_HOST_DEVICE int lines() const {
    return kAxis == Axis::columns ? costs.size.width : costs.size.height;
  }
  COSTVOL_HOST_DEVICE int length() const {
    return kAxis == Axis::columns ? costs.size.height : costs.size.width;
  }
  /// Where a pixel starts in either volume.
  __device__ std::int64_t offset(int line, int position) const {
    return (kAxis == Axis::columns ? costs.at(line, position) : costs.at(position, line)) -
           costs.data;
  }
  /// Positions beyond the line take its ends.
  __device__ Colour colour(int line, int position) const {
    position = clamped(position, 0, length() - 1);
    return kAxis == Axis::columns ? guide(line, position) : guide(position, line);
  }
};

/// The most candidates that a warp keeps in registers.
inline constexpr int kMaxRegisterPitch = 1024;

/// For a larger pitch. It overwrites the costs.
void aggregate_wide(const Cuda& cuda, const Pass<Axis::columns>& pass);
void aggregate_wide(const Cuda& cuda, const Pass<Axis::rows>& pass);

}  // namespace costvol::stereo
