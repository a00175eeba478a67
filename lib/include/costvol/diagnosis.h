// A quick look at a stereo pair before matching it. These calls allocate, and wait for the GPU if
// the images are there, so keep them out of a control loop.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "costvol/context.h"
#include "costvol/stereo.h"
#include "costvol/view.h"

#pragma GCC visibility push(default)
namespace costvol {

/// A range that holds the scene with a margin, from a coarse match of up to half the image's width
/// each way. It starts at 0 unless the scene has negative disparities. If little matches, it is a
/// guess, of at least an eighth of the width.
DisparityRange estimate_range(const Context& context, const ConstView& left,
                              const ConstView& right);

struct PairProblem {
  enum class Kind {
    swapped,          ///< Most disparities are negative, and no range expects that.
    unrectified,      ///< Matching points lie on different rows.
    too_near,         ///< Part of the scene is above the range.
    too_far,          ///< Part of the scene is below the range.
    no_match,         ///< The images have too little in common to tell more.
    negative_values,  ///< Float images go below 0, which counts as black.
  };
  Kind kind;
  std::string message;  ///< One sentence for the user, with the figures behind it.
};

struct PairDiagnosis {
  std::vector<PairProblem> problems;  ///< Empty for a good pair.
  DisparityRange scene_range;         ///< What `estimate_range` gives.

  bool has(PairProblem::Kind kind) const;
};

/// Looks for the usual mistakes. `range` is the one that you mean to match with, if you have one.
PairDiagnosis diagnose_pair(const Context& context, const ConstView& left, const ConstView& right,
                            std::optional<DisparityRange> range = std::nullopt);

}  // namespace costvol
#pragma GCC visibility pop
