// Standard error: one line per message, whatever a file name holds.
#pragma once

#include <algorithm>
#include <iostream>
#include <string>

namespace costvol::cli {

inline void print_line(const char* severity, std::string message) {
  std::ranges::replace_if(
      message, [](unsigned char c) { return c < ' '; }, ' ');
  std::cerr << "costvol: " << severity << ": " << message << '\n';
}

inline void print_error(const std::string& message) { print_line("error", message); }
inline void print_warning(const std::string& message) { print_line("warning", message); }

}  // namespace costvol::cli
