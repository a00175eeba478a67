// Scores scene flow on KITTI 2015.
#pragma once

#include "eval/evaluation.h"
#include "matcher_options.h"

namespace costvol::cli {

/// A pair that fails is named at once, and the rest go on.
Findings evaluate_scene_flow(const Context& context, const std::string& folder,
                             const EvaluationFiles& files, const StereoArguments& matcher);

}  // namespace costvol::cli
