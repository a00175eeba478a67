// Builds messages and errors, for programs that word theirs as the library does.
#pragma once

#include <iomanip>
#include <locale>
#include <sstream>
#include <string>

#include "costvol/error.h"

namespace costvol {

/// The parts as a stream prints them, whatever the locale.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Throws an error whose message is the parts.
template <class Failure = InvalidArgument, class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Failure(concat(parts...));
}

/// The same for an error that `option` settles.
template <class Failure = InvalidArgument, class... Parts>
[[noreturn]] void fail_naming(const char* option, const Parts&... parts) {
  throw Failure(concat(parts...), option);
}

}  // namespace costvol
