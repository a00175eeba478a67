#include "run_options.h"

#include <algorithm>

#include <chrono>
#include <optional>
#include <vector>

#include "costvol/error.h"
#include "validators.h"

namespace costvol::cli {
namespace {

std::optional<int> cuda_index(const std::string& device) {
  if (device == "cuda") return 0;
  if (!device.starts_with("cuda:")) return std::nullopt;
  int index = -1;
  const bool is_number = parse_number(device.substr(device.find(':') + 1), index).empty();
  return is_number && index >= 0 ? std::optional(index) : std::nullopt;
}

std::string check_device(const std::string& device) {
  const bool is_known = device == "auto" || device == "cpu" || cuda_index(device);
  return is_known ? "" : device + " is not auto, cpu, cuda or cuda:N";
}

}  // namespace

void RunOptions::add_to(CLI::App& command) {
  command.add_option("--device", device, "auto (a GPU if there is one), cpu, cuda or cuda:N")
      ->check(check_device)
      ->capture_default_str();
  command.add_option("--threads", threads, "CPU threads; 0 means one per core")
      ->transform(whole_number(0, Context::kMaxThreads));
  command.add_option("--repeat", repeat, "Compute this many times and report the median time")
      ->transform(whole_number(1, 1'000'000));
  command.add_flag("--json", json, "Report as JSON on standard output");
}

Context RunOptions::make_context() const {
  const std::optional<int> index = cuda_index(device);
  if (!index) return device == "cpu" ? Context::cpu(threads) : Context::automatic(threads);
  try {
    return Context::cuda(*index);
  } catch (const DeviceError& error) {
    throw DeviceError("--device " + device + ": " + error.what());
  }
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
