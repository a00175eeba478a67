#include "matcher_options.h"

#include "core/message.h"

namespace costvol::cli {
namespace {

const Names<Preset> kPresets = {{"fast", Preset::fast}, {"accurate", Preset::accurate}};
const Names<MatchingCost> kCosts = {{"census", MatchingCost::census},
                                    {"multiply", MatchingCost::multiply},
                                    {"subtract", MatchingCost::subtract},
                                    {"abs-diff", MatchingCost::abs_diff}};

template <class Options>
void add_shared(Command& command, Options& options, const Names<MatchingCost>& costs) {
  command.choice("--preset", options.preset, kPresets, "Speed or accuracy");
  command.choice("--cost", options.cost, costs, "How pixels are compared");
  command.positive_number("--white-level", options.white_level,
                          "The value of white; by default it follows from the images");
}

}  // namespace

std::string name_of(Preset preset) { return name_of(kPresets, preset); }
std::string name_of(MatchingCost cost) { return name_of(kCosts, cost); }

void add_flow_options(Command& command, FlowOptions& options) {
  Names<MatchingCost> costs = kCosts;
  std::erase_if(costs, [](const auto& cost) { return cost.second == MatchingCost::abs_diff; });
  add_shared(command, options, costs);
}

void StereoArguments::add_to(Command& command, const char* max_help) {
  add_shared(command, options, kCosts);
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
