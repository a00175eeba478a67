// What the library throws. It never prints and never exits.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace costvol {

/// The base of every error. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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
