// What a run's outputs depend on.
#pragma once

#include <map>
#include <string>

#include "frames/source.h"
#include "options.h"

namespace costvol::cli {

/// Each entry reads as a phrase for the user, such as "--preset" and "fast".
using Recipe = std::map<std::string, std::string>;

/// The version, and each option that may change a result. A file counts by what it holds.
Recipe recipe_of(const CLI::App& command);

/// Adds what is known only after the first sound pair. `set_up` is what later frames take from it.
void add_first_pair(Recipe& recipe, const FramePair& pair, const std::string& set_up);

/// Says how `earlier` was made otherwise, or is empty if its outputs are what `now` would give.
std::string difference(const Recipe& earlier, const Recipe& now);

/// Eight hexadecimal digits.
std::string checksum_of(std::string_view bytes);

}  // namespace costvol::cli
