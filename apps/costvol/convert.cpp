#include <iostream>

#include "commands.h"
#include "console.h"
#include "core/field.h"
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

void add_convert(Command& parent) {
  const auto arguments = std::make_shared<ConvertArguments>();
  Command command = parent.subcommand("convert", "Write disparity or flow in another format");
  command.path("IN", arguments->input, "A KITTI .png, .pfm, .flo or .npy file",
               Command::Need::required);
  command.path("OUT", arguments->output,
               "KITTI .png, .npy, and .pfm for disparity or .flo for flow",
               Command::Need::required);
  command.on_run([arguments] { run(*arguments); });
}

}  // namespace costvol::cli
