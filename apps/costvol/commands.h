// The subcommands. Each adds its options, and a callback that does its work or throws.
#pragma once

#include "command_line.h"

namespace costvol::cli {

void add_disparity(Command& parent);
void add_flow(Command& parent);
void add_eval(Command& parent);
void add_score(Command& parent);
void add_convert(Command& parent);
void add_show(Command& parent);
void add_ssim(Command& parent);
void add_info(Command& parent);

}  // namespace costvol::cli
