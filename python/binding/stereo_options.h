// The keywords of the stereo matcher, which the depth pipeline takes too.
#pragma once

#include "costvol/stereo.h"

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
}

}  // namespace costvol
