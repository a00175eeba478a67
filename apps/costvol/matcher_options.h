// The options that set up a matcher.
#pragma once

#include "command_line.h"
#include "costvol/flow.h"
#include "costvol/stereo.h"

namespace costvol::cli {

inline constexpr const char* kMaxFlowHelp =
    "The length that gets full colour in a picture; by default it suits the flow";

void add_flow_options(Command& command, FlowOptions& options);

struct StereoArguments {
  StereoOptions options;  ///< Without the range.
  std::optional<int> min_disparity;
  std::optional<int> max_disparity;

  /// `max_help` says where the range comes from if it is not given.
  void add_to(Command& command, const char* max_help);
  /// A range is given by its maximum; the minimum is then 0 unless it is given too.
  std::optional<DisparityRange> given_range() const;
  /// Where no maximum is given: a range that was found, with the given minimum if there is one.
  DisparityRange completed_by(DisparityRange found) const;
};

}  // namespace costvol::cli
