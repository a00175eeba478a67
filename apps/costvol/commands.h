// The subcommands. Each adds its options, and a callback that does its work or throws.
#pragma once

#include <CLI/CLI.hpp>

namespace costvol::cli {

void add_disparity(CLI::App& app);
void add_ssim(CLI::App& app);
void add_info(CLI::App& app);

inline CLI::Option* add_file_option(CLI::App& command, const char* name, std::string& path,
                                    const char* help) {
  return command.add_option(name, path, help)
      ->type_name("FILE")
      ->check(
          [](const std::string& given) { return given.empty() ? "the file name is empty" : ""; });
}

}  // namespace costvol::cli
