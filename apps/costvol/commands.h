// The subcommands. Each adds its options, and a callback that does its work or throws.
#pragma once

#include "options.h"

namespace costvol::cli {

void add_disparity(CLI::App& parent);
void add_flow(CLI::App& parent);
void add_motion(CLI::App& parent);
void add_eval(CLI::App& parent);
void add_score(CLI::App& parent);
void add_convert(CLI::App& parent);
void add_show(CLI::App& parent);
void add_ssim(CLI::App& parent);
void add_info(CLI::App& parent);

}  // namespace costvol::cli
