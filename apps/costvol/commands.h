// The subcommands. Each adds its options, and a callback that does its work or throws.
#pragma once

#include <CLI/CLI.hpp>

namespace costvol::cli {

void add_disparity(CLI::App& app);
void add_info(CLI::App& app);

}  // namespace costvol::cli
