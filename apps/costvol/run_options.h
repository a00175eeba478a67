// The options that say where and how often a command computes, and how it reports.
#pragma once

#include <functional>
#include <string>

#include "costvol/context.h"
#include "options.h"

namespace costvol::cli {

struct DeviceOptions {
  std::string device = "auto";
  int threads = 0;

  void add_to(CLI::App& command);
  Context make_context() const;
};

struct RunOptions : DeviceOptions {
  int repeat = 1;
  bool json = false;

  void add_to(CLI::App& command);
  /// Runs `work` `repeat` times, waiting for the device each time.
  double median_milliseconds(const Context& context, const std::function<void()>& work) const;
};

inline constexpr const char* kJsonHelp = "Report as JSON on standard output";

}  // namespace costvol::cli
