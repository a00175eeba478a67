#include "console.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mutex>

#include "costvol/message.h"

namespace costvol::cli {
namespace {

// The last line may be a status, which whatever comes next replaces.
void print(const std::string& text, bool is_status) {
  static std::mutex mutex;
  static bool shows_status = false;
  if (is_status && isatty(STDERR_FILENO) == 0) return;
  const std::scoped_lock lock(mutex);
  std::fputs(concat(shows_status ? "\r\x1B[K" : "", text).c_str(), stderr);
  shows_status = is_status && !text.empty();
}

}  // namespace

std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

void print_error(const std::string& message) {
  print("costvol: error: " + on_one_line(message) + "\n", false);
}

void print_warning(const std::string& message) {
  print("costvol: warning: " + on_one_line(message) + "\n", false);
}

Progress::Progress(std::optional<std::int64_t> total, const char* things)
    : total_(total), things_(things) {
  print(total_ ? concat("0 of ", *total_, " ", things_) : concat("0 ", things_), true);
}

Progress::~Progress() { print("", true); }

void Progress::advance() {
  ++done_;
  if (!total_ || done_ > *total_) return print(concat(done_, " ", things_), true);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
  const std::int64_t left = std::llround(spent.count() * static_cast<double>(*total_ - done_) /
                                         static_cast<double>(done_));
  print(concat(done_, " of ", *total_, " ", things_, ", ", left / 60, ":", std::setfill('0'),
               std::setw(2), left % 60, " left"),
        true);
}

}  // namespace costvol::cli
