// A quick look at a stereo pair before matching it. These calls allocate, and wait for the GPU if
// the images are there, so keep them out of a control loop.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "costvol/context.h"
#include "costvol/stereo.h"
#include "costvol/view.h"
#include "costvol/yuv.h"

#pragma GCC visibility push(default)
namespace costvol {

/// A range that holds the scene with a margin, from a coarse match of up to half the image's width
/// each way. It starts at 0 unless the scene has negative disparities. If little matches, it is a
/// guess, of at least an eighth of the width.
DisparityRange estimate_range(const Context& context, const ConstView& left,
                              const ConstView& right);

struct PairProblem {
  enum class Kind {
    swapped,      ///< Most disparities are negative, and no range expects that.
    unrectified,  ///< Matching points lie on different rows.
    too_near,     ///< Part of the scene is above the range.
    too_far,      ///< Part of the scene is below the range.
    no_match,     ///< The images have too little in common to tell more.
    mosaic,       ///< The images are raw Bayer mosaics.
  };
  Kind kind;
  std::string message;    ///< One sentence for the user, with the figures behind it.
  bool is_grave = false;  ///< Most of a result would be wrong.
};
constexpr auto names_of(PairProblem::Kind /*any*/) {
  return std::array{"swapped", "unrectified", "too_near", "too_far", "no_match", "mosaic"};
}

struct PairDiagnosis {
  std::vector<PairProblem> problems;  ///< Empty for a good pair.
  DisparityRange scene_range;         ///< What `estimate_range` gives.

  bool has(PairProblem::Kind kind) const;
  /// Throws InvalidArgument for the first.
  void refuse_grave_problems() const;
};

/// Looks for the usual mistakes. `range` is the one that you mean to match with, if you have one.
PairDiagnosis diagnose_pair(const Context& context, const ConstView& left, const ConstView& right,
                            std::optional<DisparityRange> range = std::nullopt);

/// What a user has said of the range. Either end may be left open.
struct RangeRequest {
  std::optional<int> min = std::nullopt;  ///< 0 if only `max` is given.
  std::optional<int> max = std::nullopt;
  /// A benchmark's own maximum. It stands in for `max`, unless `min` lies above it.
  std::optional<int> usual_max = std::nullopt;
  /// Later frames will get the same range, and may show nearer things.
  bool is_for_sequence = false;
  /// Goes on in spite of a grave problem.
  bool force = false;
  /// As in StereoOptions.
  std::optional<BayerPattern> bayer = std::nullopt;
  std::optional<YuvFormat> yuv = std::nullopt;  ///< As in DepthOptions.

  /// The range, if the images need no look. Throws InvalidArgument if it is reversed.
  std::optional<DisparityRange> given() const;
};

struct RangeChoice {
  enum class Origin {
    given,
    found,        ///< By a coarse match.
    first_frame,  ///< The same, with a wide margin.
    guess,        ///< The images hardly match.
  };

  DisparityRange range;
  Origin origin;
  PairDiagnosis diagnosis;
  int reach;  ///< For StereoOptions. It sets no limit unless a maximum was given.
};

/// Diagnoses a pair, and completes the request from it. The command and Python choose their ranges
/// by this. A grave problem is an InvalidArgument whose `option()` is "force" or "bayer".
RangeChoice choose_range(const Context& context, const ConstView& left, const ConstView& right,
                         const RangeRequest& request = {});

}  // namespace costvol
#pragma GCC visibility pop
