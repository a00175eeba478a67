// libpng and libjpeg report errors by a long jump. This turns one into an exception.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>

#include "core/message.h"

namespace costvol::io {

class LongJumpGuard {
 public:
  explicit LongJumpGuard(const char* failure) : failure_(failure) {}

  /// A jump skips destructors, so `calls` must own nothing.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(target_) == 0) return calls();
    fail<FileError>(failure_, ": ", cause_.data());
  }

  [[noreturn]] void jump(const char* cause) {
    std::snprintf(cause_.data(), cause_.size(), "%s", cause);
    std::longjmp(target_, 1);
  }

 private:
  const char* failure_;
  std::jmp_buf target_{};
  std::array<char, 256> cause_{};
};

}  // namespace costvol::io
