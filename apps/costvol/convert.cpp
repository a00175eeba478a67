#include <iostream>

#include "commands.h"
#include "console.h"
#include "costvol/field.h"
#include "saving.h"

namespace costvol::cli {
namespace {

struct ConvertArguments {
  std::string input;
  std::string output;
};

void run(const ConvertArguments& arguments) {
  using Kind = OutputFile::Kind;
  const Array field = read_field(arguments.input);
  try {
    check_outputs({arguments.input},
                  {{"OUT", arguments.output, is_flow(field) ? Kind::flow : Kind::map}});
  } catch (const FileError& error) {
    fail<FileError>(error.what(), " (", arguments.input, " is ", describe_field(field), ")");
  }
  std::vector<std::string> warnings;
  write_together([&](FileBatch& batch) { save_field(arguments.output, field, batch, warnings); });
  for (const std::string& warning : warnings) print_warning(warning);
  std::cout << "Wrote " << arguments.output << ", " << describe_field(field) << '\n';
}

}  // namespace

void add_convert(CLI::App& parent) {
  const auto arguments = std::make_shared<ConvertArguments>();
  CLI::App& command =
      *parent.add_subcommand("convert", "Write disparity or flow in another format");
  add_path(command, "IN", arguments->input, "A KITTI .png, .pfm, .flo or .npy file")->required();
  add_path(command, "OUT", arguments->output,
           "KITTI .png, .npy, and .pfm for disparity or .flo for flow")
      ->required();
  command.callback([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
