#include <iostream>

#include "commands.h"
#include "costvol/colours.h"
#include "costvol/field.h"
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
  const DisparityRange usual = usual_range(disparity);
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

void add_show(CLI::App& parent) {
  const auto arguments = std::make_shared<ShowArguments>();
  CLI::App& command = *parent.add_subcommand("show", "Draw a disparity or flow file in colour");
  add_path(command, "IN", arguments->input, "A KITTI .png, .pfm, .flo or .npy file")->required();
  add_path(command, "-o,--output", arguments->output, "The picture, such as a .png or .jpg")
      ->required();
  command
      .add_option("--min-disparity", arguments->min_disparity,
                  "The blue end of the scale; by default it suits the map")
      ->transform(whole_number(-kMaxImageSide, kMaxImageSide));
  command.add_option("--max-disparity", arguments->max_disparity, "The red end")
      ->transform(whole_number(-kMaxImageSide, kMaxImageSide));
  command.add_option("--max-flow", arguments->max_flow, kMaxFlowHelp)->transform(positive_number());
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
