// Scores the camera's path on KITTI's odometry benchmark.
#pragma once

#include "eval/evaluation.h"
#include "matcher_options.h"

namespace costvol::cli {

/// Prints a row for each sequence, and one for all.
void evaluate_odometry(const Context& context, const std::string& folder,
                       const EvaluationFiles& files, const StereoArguments& matcher, bool as_json);

}  // namespace costvol::cli
