#include "run_options.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include "console.h"
#include "costvol/error.h"
#include "costvol/system.h"

namespace costvol::cli {
namespace {

std::optional<int> cuda_index(const std::string& device) {
  if (device == "cuda") return 0;
  if (!device.starts_with("cuda:")) return std::nullopt;
  const std::string digits = device.substr(device.find(':') + 1);
  return whole_number(0, 9999)(digits).empty() ? std::optional(std::stoi(digits)) : std::nullopt;
}

std::optional<int> automatic_gpu() {
  const GpuChoice choice = choose_gpu();
  const Device chosen = choice.index ? Device::cuda(*choice.index) : Device::cpu();
  for (const std::string& problem : choice.problems) {
    print_warning("running on " + to_string(chosen) + ", as " + problem);
  }
  return choice.index;
}

}  // namespace

void DeviceOptions::add_to(CLI::App& command) {
  const auto is_device = [](const std::string& text) {
    const bool is_known = text == "auto" || text == "cpu" || cuda_index(text);
    return is_known ? "" : text + " is not auto, cpu, cuda or cuda:N";
  };
  command.add_option("--device", device, "auto (a GPU if there is one), cpu, cuda or cuda:N")
      ->check(is_device)
      ->capture_default_str();
  command.add_option("--threads", threads, "CPU threads; 0 means one per core")
      ->transform(whole_number(0, Context::kMaxThreads))
      ->capture_default_str();
}

Context DeviceOptions::make_context() const {
  const std::optional<int> index = device == "auto" ? automatic_gpu() : cuda_index(device);
  if (!index) return Context::cpu(threads);
  try {
    return Context::cuda(*index, nullptr, threads);
  } catch (const DeviceError& error) {
    throw DeviceError("--device " + device + ": " + error.what());
  }
}

void RunOptions::add_to(CLI::App& command) {
  DeviceOptions::add_to(command);
  command.add_option("--repeat", repeat, "Compute this many times and report the median time")
      ->transform(whole_number(1, 1'000'000))
      ->capture_default_str();
  command.add_flag("--json", json, kJsonHelp);
}

double RunOptions::median_milliseconds(const Context& context,
                                       const std::function<void()>& work) const {
  std::vector<double> times(repeat);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    context.synchronize();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return (times[(repeat - 1) / 2] + times[repeat / 2]) / 2;
}

}  // namespace costvol::cli
