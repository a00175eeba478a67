// StereoOptions, resolved for a frame's size into what the kernels take.
#pragma once

#include "costvol/stereo.h"
#include "kernels/aggregate.h"

namespace costvol::stereo {

struct Settings {
  bool is_accurate;
  kernels::Candidates candidates;
  kernels::Penalties column_penalties;
  kernels::Penalties row_penalties;
  int uniqueness_percent;
  int left_right_tolerance;
  int speckle_size;
};

Settings resolve_settings(const StereoOptions& options, kernels::Size frame);

}  // namespace costvol::stereo
