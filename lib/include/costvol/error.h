// What the library throws. It never prints and never exits.
#pragma once

#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace costvol {

/// The base of every error. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  /// For an error that an option settles. `option` must outlive the error, as a literal does.
  Error(const std::string& cause, const char* option)
      : std::runtime_error(*option != '\0' ? cause + "; to go on, set " + option : cause),
        option_(option) {}

  /// The option that settles it, such as "memory_limit", or else "".
  const char* option() const { return option_; }
  /// The message without the option, for a program that has its own name for that.
  std::string cause() const {
    const std::string message = what();
    return *option_ != '\0' ? message.substr(0, message.rfind("; to go on, set ")) : message;
  }

 private:
  const char* option_ = "";
};

/// An argument or option breaks a rule. No output has been touched.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read, understood or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// CUDA is absent, or one of its calls failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// Host or GPU memory ran out. The message says how much was needed.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace costvol
#pragma GCC visibility pop
