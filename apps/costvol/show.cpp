#include <iostream>

#include "commands.h"
#include "core/field.h"
#include "eval/colours.h"
#include "matcher_options.h"
#include "saving.h"

namespace costvol::cli {
namespace {

struct ShowArguments {
  std::string input;
  std::string output;
  std::optional<int> min_disparity;
  std::optional<int> max_disparity;
  std::optional<float> max_flow;
};

DisparityRange range_for(const ShowArguments& arguments, const Array& disparity) {
  const DisparityRange usual = eval::usual_range(disparity);
  const int max = arguments.max_disparity.value_or(
      std::max(usual.max, arguments.min_disparity.value_or(usual.max)));
  const int min = arguments.min_disparity.value_or(std::min(usual.min, max));
  if (max < min)
    fail<UsageError>("--max-disparity: ", max, " is below --min-disparity, which is ", min);
  return {min, max};
}

void run(const ShowArguments& arguments) {
  check_outputs({arguments.input}, {{"--output", arguments.output, OutputFile::Kind::picture}});
  const Array field = read_field(arguments.input);
  const bool has_range = arguments.min_disparity || arguments.max_disparity;
  if (is_flow(field) ? has_range : arguments.max_flow.has_value()) {
    fail(arguments.input, " is ", describe_field(field), ", whose colours are set by ",
         is_flow(field) ? "--max-flow" : "--min-disparity and --max-disparity");
  }
  write_together([&](FileBatch& batch) {
    if (is_flow(field)) {
      save_flow_picture(arguments.output, field, arguments.max_flow, batch);
    } else {
      save_disparity_picture(arguments.output, field, range_for(arguments, field), batch);
    }
  });
  std::cout << "Wrote " << arguments.output << '\n';
}

}  // namespace

void add_show(Command& parent) {
  const auto arguments = std::make_shared<ShowArguments>();
  Command command = parent.subcommand("show", "Draw a disparity or flow file in colour");
  command.path("IN", arguments->input, "A KITTI .png, .pfm, .flo or .npy file",
               Command::Need::required);
  command.path("-o,--output", arguments->output, "The picture, such as a .png or .jpg",
               Command::Need::required);
  command.whole_number("--min-disparity", arguments->min_disparity, -kMaxImageSide, kMaxImageSide,
                       "The blue end of the scale; by default it suits the map");
  command.whole_number("--max-disparity", arguments->max_disparity, -kMaxImageSide, kMaxImageSide,
                       "The red end");
  command.positive_number("--max-flow", arguments->max_flow, kMaxFlowHelp);
  command.on_run([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
