// What a few probes say of a pair before it is matched.
#pragma once

#include "kernels/common/raster.h"

namespace costvol::stereo {

/// How the right image has moved, as a shift, a small turn, a change of scale and a keystone. What
/// belongs at (u, v) from the frame's centre is found `across(u, v)` to the right and `down(u, v)`
/// below.
struct Drift {
  float shift;
  float roll;
  float scale;
  float keystone;
  /// The roll and the scale, or 0 if they are so slight that a lens's residual explains them as
  /// well.
  float sideways_roll;
  float sideways_scale;

  COSTVOL_HOST_DEVICE float across(float u, float v) const {
    return sideways_scale * u - sideways_roll * v;
  }
  COSTVOL_HOST_DEVICE float down(float u, float v) const {
    return shift + roll * u + (scale + keystone * u) * v;
  }
  COSTVOL_HOST_DEVICE bool is_none() const {
    return shift == 0 && roll == 0 && scale == 0 && keystone == 0;
  }
};

/// How many probes there are of each kind.
struct ProbeCounts {
  int all;
  int textured[2];  ///< In the left and in the right image.
  int identical;
  int matched;
  int ahead;     ///< Matched above 0.
  int behind;    ///< Matched below the range and below 0, as in a swapped pair.
  int agreeing;  ///< Matched on the row that the fit expects.
};

struct Survey {
  Drift drift;
  bool is_noisy;
  bool moves_a_row;  ///< A drift below a row is too slight for the guides and the reduced images.
  ProbeCounts probes;

  COSTVOL_HOST_DEVICE bool changes_images() const { return is_noisy || !drift.is_none(); }
};

}  // namespace costvol::stereo
