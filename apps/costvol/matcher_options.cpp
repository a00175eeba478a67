#include "matcher_options.h"

#include <climits>

#include "costvol/message.h"

namespace costvol::cli {
namespace {

template <class Options>
void add_shared(CLI::App& command, Options& options, std::optional<MatchingCost> without) {
  add_choice<Preset>(command, "--preset", options.preset, "Speed or accuracy");
  add_choice<MatchingCost>(command, "--cost", options.cost, "How pixels are compared", without);
  add_choice<BayerPattern>(command, "--bayer", options.bayer,
                           "The images are raw mosaics, with this pattern");
  command
      .add_option("--white-level", options.white_level,
                  "The value of white; by default it follows from the images")
      ->transform(positive_number());
  command.add_option("--weights", options.weights, "Fine-tuned weights for the accurate preset")
      ->type_name("FILE");
}

}  // namespace

void add_lone_options(CLI::App& command, LoneInput& lone) {
  CLI::Option* const side_by_side =
      command.add_flag("--side-by-side", lone.is_side_by_side, "LEFT has both views, side by side");
  command.add_flag("--top-bottom", lone.is_top_bottom, "LEFT has both views, one above the other")
      ->excludes(side_by_side);
  command.add_flag("--right-first", lone.is_right_first, "The right view comes first in it");
}

void add_yuv_options(CLI::App& command, YuvInput& yuv) {
  add_choice<YuvFormat>(
      command, "--yuv", yuv.format,
      "Each input is a file of raw frames in this format, as a driver gives them");
  CLI::Option* const size = add_size(
      command, "--yuv-size", [&yuv](ImageSize given) { yuv.size = given; },
      "The size of those frames");
  size->needs(command.get_option("--yuv")->needs(size)->excludes("--bayer"));
}

void add_flow_options(CLI::App& command, FlowOptions& options) {
  add_shared(command, options, MatchingCost::abs_diff);
}

void StereoArguments::add_to(CLI::App& command, const char* max_help) {
  add_shared(command, options, std::nullopt);
  command
      .add_option("--min-disparity", range.min,
                  "The lowest disparity; 0 if only the highest is given")
      ->transform(whole_number(-kMaxImageSide, kMaxImageSide));
  command.add_option("--max-disparity", range.max, max_help)
      ->transform(whole_number(-kMaxImageSide, kMaxImageSide));
  command.add_flag("--fill", options.fill, "Give every pixel a value");
  command
      .add_option("--memory-limit", options.memory_limit,
                  "The matcher's working memory, such as 512MiB")
      ->transform(byte_size())
      ->default_str("2GiB");
  command
      .add_option("--step-penalty", options.step_penalty,
                  "The price of a disparity change of 1 px; by default it suits the cost")
      ->transform(whole_number(0, StereoOptions::kMaxStepPenalty));
  command.add_option("--jump-penalty", options.jump_penalty, "The price of a larger change")
      ->transform(whole_number(0, StereoOptions::kMaxJumpPenalty));
  command
      .add_option("--uniqueness-percent", options.uniqueness_percent,
                  "By how much a match must beat its rivals")
      ->transform(whole_number(0, 99))
      ->capture_default_str();
  command
      .add_option("--left-right-tolerance", options.left_right_tolerance,
                  "The pixels by which the views may disagree; -1 turns the check off")
      ->transform(whole_number(-1, kMaxImageSide))
      ->capture_default_str();
  command
      .add_option("--speckle-size", options.speckle_size,
                  "Smaller patches are removed; 0 keeps all")
      ->transform(whole_number(0, INT_MAX))
      ->capture_default_str();
  command.add_flag("!--no-correct-drift", options.correct_drift,
                   "Take the images as exactly rectified");
  command.add_flag(
      "!--no-require-evidence", options.require_evidence,
      "Keep values that the images do not bear out, and seek nothing beyond the range");
  command
      .add_option("--reach", options.reach,
                  "Things beyond the range get a value up to here, and are then too near")
      ->transform(whole_number(-kMaxImageSide, kMaxImageSide));
}

void StereoArguments::check() const {
  if (range.max && *range.max < range.min.value_or(0)) {
    fail<UsageError>("--max-disparity: ", *range.max, " is below --min-disparity, which is ",
                     range.min.value_or(0));
  }
}

}  // namespace costvol::cli
