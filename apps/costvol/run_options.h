// The options that say where and how often a command computes, and how it reports.
#pragma once

#include <functional>
#include <string>

#include "command_line.h"
#include "costvol/context.h"

namespace costvol::cli {

struct DeviceOptions {
  std::string device = "auto";
  int threads = 0;

  void add_to(Command& command);
  Context make_context() const;
};

struct RunOptions : DeviceOptions {
  int repeat = 1;
  bool json = false;

  void add_to(Command& command);
  /// Runs `work` `repeat` times, waiting for the device each time.
  double median_milliseconds(const Context& context, const std::function<void()>& work) const;
};

inline constexpr const char* kJsonHelp = "Report as JSON on standard output";

}  // namespace costvol::cli
