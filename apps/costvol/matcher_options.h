// The options that set up a matcher.
#pragma once

#include "costvol/diagnosis.h"
#include "costvol/flow.h"
#include "costvol/stereo.h"
#include "frames/source.h"
#include "options.h"

namespace costvol::cli {

inline constexpr const char* kMaxFlowHelp =
    "The length that gets full colour in a picture; by default it suits the flow";

/// For images that `in_colour` has dealt with.
template <class Options>
Options without_bayer(Options options) {
  options.bayer.reset();
  return options;
}

void add_lone_options(CLI::App& command, LoneInput& lone);
/// After the matcher's options.
void add_yuv_options(CLI::App& command, YuvInput& yuv);
void add_flow_options(CLI::App& command, FlowOptions& options);

struct StereoArguments {
  StereoOptions options;  ///< Without the range.
  RangeRequest range;

  /// `max_help` says where the range comes from if it is not given.
  void add_to(CLI::App& command, const char* max_help);
  /// Throws UsageError if the range is reversed.
  void check() const;
};

}  // namespace costvol::cli
