// libpng and libjpeg report errors by a long jump. This turns one into an exception.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>
#include <exception>

#include "core/message.h"

namespace costvol::io {

class LongJumpGuard {
 public:
  explicit LongJumpGuard(const char* failure) : failure_(failure) {}

  /// A jump skips destructors, so `calls` must own nothing.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(target_) == 0) return calls();
    if (thrown_) std::rethrow_exception(thrown_);
    fail<FileError>(failure_, ": ", cause_.data());
  }

  /// For our code under the library's: carries what `calls` throws past it, to `run`.
  template <class Calls>
  void call_back(const Calls& calls) {
    try {
      return calls();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    jump("");
  }

  [[noreturn]] void jump(const char* cause) {
    std::snprintf(cause_.data(), cause_.size(), "%s", cause);
    std::longjmp(target_, 1);
  }

 private:
  const char* failure_;
  std::exception_ptr thrown_;
  std::jmp_buf target_{};
  std::array<char, 256> cause_{};
};

}  // namespace costvol::io
