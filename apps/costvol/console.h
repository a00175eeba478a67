// Standard error: one line per message, whatever a file name holds. Any thread may print.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace costvol::cli {

/// With a space for each control character.
std::string on_one_line(std::string text);

void print_error(const std::string& message);
void print_warning(const std::string& message);

/// A line that counts the work and estimates the time left, if standard error is a terminal.
class Progress {
 public:
  /// `total` may be unknown. `things` is a plural.
  Progress(std::optional<std::int64_t> total, const char* things);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void advance();
  /// One of the total needs no work.
  void leave_one_out() {
    if (total_) --*total_;
  }

 private:
  std::optional<std::int64_t> total_;
  const char* things_;
  std::int64_t done_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace costvol::cli
