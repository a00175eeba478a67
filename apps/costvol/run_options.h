// The options that say where and how often a command computes, and how it reports.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "costvol/context.h"

namespace costvol::cli {

struct RunOptions {
  std::string device = "auto";
  int threads = 0;
  int repeat = 1;
  bool json = false;

  void add_to(CLI::App& command);
  Context make_context() const;
  /// Runs `work` `repeat` times, waiting for the device each time.
  double median_milliseconds(const Context& context, const std::function<void()>& work) const;
};

}  // namespace costvol::cli
