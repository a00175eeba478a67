// The keywords of the stereo matcher, which the depth pipeline takes too.
#pragma once

#include "costvol/stereo.h"
#include "parts.h"

namespace costvol {

void fields(auto& visit, StereoOptions& options) {
  visit("preset", options.preset);
  visit("min_disparity", options.range.min);
  visit("max_disparity", options.range.max);
  visit("cost", options.cost);
  visit("fill", options.fill);
  visit("white_level", options.white_level);
  visit("bayer", options.bayer);
  visit("memory_limit", options.memory_limit);
  visit("step_penalty", options.step_penalty);
  visit("jump_penalty", options.jump_penalty);
  visit("uniqueness_percent", options.uniqueness_percent);
  visit("left_right_tolerance", options.left_right_tolerance);
  visit("speckle_size", options.speckle_size);
  visit("correct_drift", options.correct_drift);
  visit("require_evidence", options.require_evidence);
  visit("reach", options.reach);
  visit("weights", options.weights);
}

namespace python {

/// C++ cannot tell a maximum that was given from its default, but keywords can.
inline void close_given_range(const nb::dict& keywords, StereoOptions& options) {
  if (keywords.contains("max_disparity") && !options.reach) options.reach = options.range.max;
}

/// `record` is absent, or an array that `costvol.StereoHealth` has made.
inline StereoHealth* health_in(const View& record) {
  return static_cast<StereoHealth*>(record.data());
}

}  // namespace python
}  // namespace costvol
