// How the command spells the library's names.
#pragma once

#include <exception>
#include <string>

#include "costvol/names.h"

namespace costvol::cli {

std::string with_dashes(std::string name);

template <class Enum>
std::string word_for(Enum choice) {
  return with_dashes(name_of(choice));
}

/// An error's message, with the flag for any option that it names.
std::string explain(const std::exception& error);

}  // namespace costvol::cli
