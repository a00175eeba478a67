#include "matcher_options.h"

#include "core/message.h"

namespace costvol::cli {
namespace {

template <class Options>
void add_shared(Command& command, Options& options, std::optional<MatchingCost> without) {
  command.choice<Preset>("--preset", options.preset, "Speed or accuracy");
  command.choice<MatchingCost>("--cost", options.cost, "How pixels are compared", without);
  command.positive_number("--white-level", options.white_level,
                          "The value of white; by default it follows from the images");
}

}  // namespace

void add_flow_options(Command& command, FlowOptions& options) {
  add_shared(command, options, MatchingCost::abs_diff);
}

void StereoArguments::add_to(Command& command, const char* max_help) {
  add_shared(command, options, std::nullopt);
  command.whole_number("--min-disparity", min_disparity, -kMaxImageSide, kMaxImageSide,
                       "The lowest disparity; 0 if only the highest is given");
  command.whole_number("--max-disparity", max_disparity, -kMaxImageSide, kMaxImageSide, max_help);
  command.flag("--fill", options.fill, "Give every pixel a value");
  command.byte_size("--memory-limit", options.memory_limit,
                    "The matcher's working memory, such as 512MiB; 2GiB by default");
}

std::optional<DisparityRange> StereoArguments::given_range() const {
  if (!max_disparity) return std::nullopt;
  const DisparityRange range{min_disparity.value_or(0), *max_disparity};
  if (range.max < range.min) {
    fail<UsageError>("--max-disparity: ", range.max, " is below --min-disparity, which is ",
                     range.min);
  }
  return range;
}

DisparityRange StereoArguments::completed_by(DisparityRange found) const {
  const int min = min_disparity.value_or(found.min);
  return {min, std::max(min, found.max)};
}

}  // namespace costvol::cli
