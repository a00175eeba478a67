#include <iostream>

#include "commands.h"
#include "costvol/context.h"
#include "costvol/system.h"
#include "modules/loading.h"

namespace costvol::cli {
namespace {

void print_info() {
  std::cout << "costvol " << version() << '\n'
            << "CPU target: " << cpu_target() << ", " << Context::cpu().executor().concurrency()
            << " threads\n";
  const GpuSurvey survey = find_gpus();
  if (survey.gpus.empty()) std::cout << "GPU: none (" << survey.why_none << ")\n";
  for (const GpuInfo& gpu : survey.gpus) {
    std::cout << "GPU cuda:" << gpu.index << ": " << gpu.name << ", sm_" << gpu.compute_capability
              << ", " << (gpu.memory_bytes >> 20) << " MiB";
    if (!gpu.why_unusable.empty()) std::cout << "; cannot be used: " << gpu.why_unusable;
    std::cout << '\n';
  }
  for (const char* module : {"images", "video"}) {
    std::cout << "OpenCV module for " << module << ": " << (has_module(module) ? "there" : "absent")
              << '\n';
  }
}

}  // namespace

void add_info(CLI::App& parent) {
  parent.add_subcommand("info", "Print the version, the CPU target and the GPUs")
      ->callback(print_info);
}

}  // namespace costvol::cli
