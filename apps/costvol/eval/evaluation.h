// Goes through a benchmark's pairs: reads, matches, saves and scores them.
#pragma once

#include <functional>

#include "eval/findings.h"
#include "images.h"
#include "saving.h"

namespace costvol::cli {

struct EvaluationFiles {
  std::string results;  ///< Another method's folder. If it is empty, the matcher runs.
  std::string save;
  std::string method;  ///< For Middlebury's file names.
  std::string report;
};

/// Gives a field on the host. `disparity_count` is the benchmark's own range, if it has one.
using Estimator =
    std::function<Array(const ImageFiles& images, std::optional<int> disparity_count)>;

/// Fills in the pairs and notes. A pair that fails is named at once, and the rest go on.
void evaluate(const Dataset& dataset, const EvaluationFiles& files, const Estimator& estimate,
              Scoreboard& board, Findings& findings);

}  // namespace costvol::cli
